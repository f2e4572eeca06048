package io.moegating.fuzz;

import java.io.IOException;
import java.nio.file.Path;

/** Jazzer's way in. It calls this by name, so nothing here depends on it. */
public final class Fuzzer {
  private static final Target TARGET = Target.named(System.getProperty("fuzz.target"));
  private static final Path FOLDER = Path.of(System.getProperty("java.io.tmpdir"));

  private Fuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    TARGET.offer(input, FOLDER);
  }
}
