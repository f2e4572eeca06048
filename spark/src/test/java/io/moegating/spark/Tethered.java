package io.moegating.spark;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** Runs another main class until its input closes, which it does even if the tests are killed. */
public final class Tethered {
  private Tethered() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Thread tether = new Thread(Tethered::haltWithParent);
    tether.setDaemon(true);
    tether.start();
    Object rest = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
  }

  private static void haltWithParent() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException broken) {
      // That means the same as its end.
    }
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().halt(1);
  }
}
