package io.moegating.fuzz;

import io.moegating.GateSpec;
import io.moegating.LogitType;
import io.moegating.MoeGatingTopK;
import io.moegating.tiling.Hardware;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;

/** What Linux tells of the machine. It may never be refused, since no gate could open then. */
final class Host {
  private static final String CACHE = "sys/devices/system/cpu/cpu0/cache/index";
  private static final String[] FILES = {
    CACHE + "0/level", CACHE + "0/size", CACHE + "1/level", CACHE + "1/size", "proc/meminfo"
  };

  private Host() {}

  /** A line for each of the files, and the rest for the last. */
  static void files(Input input) throws IOException {
    Path root = input.savedAs("lines").resolveSibling("root");
    String[] texts = input.text().split("\n", FILES.length);
    for (int index = 0; index < FILES.length; index++) {
      Path file = root.resolve(FILES[index]);
      Files.createDirectories(file.resolveSibling("."));
      Files.writeString(file, index < texts.length ? texts[index] : "");
    }
    try {
      MoeGatingTopK.plan(GateSpec.of(256, 8), LogitType.FLOAT32, false, 64, detect(root));
    } catch (ReflectiveOperationException | IllegalArgumentException failure) {
      throw new AssertionError(failure);
    }
  }

  /** By reflection, so that the library need not make it public. */
  private static Hardware detect(Path root) throws ReflectiveOperationException {
    Method detect =
        Class.forName("io.moegating.tiling.HostDetector")
            .getDeclaredMethod("detect", Path.class, int.class);
    detect.setAccessible(true);
    return (Hardware) detect.invoke(null, root, 2);
  }
}
