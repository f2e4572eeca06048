package io.moegating.tiling;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostDetectorTest {
  @TempDir Path root;

  @Test
  void readsCachesAndMemory() throws IOException {
    String[][] caches = {{"1", "48K"}, {"1", "32K"}, {"2", "2048K"}, {"3", "107520K"}};
    for (int index = 0; index < caches.length; index++) {
      Path cache = root.resolve("sys/devices/system/cpu/cpu0/cache/index" + index);
      Files.writeString(Files.createDirectories(cache).resolve("level"), caches[index][0] + "\n");
      Files.writeString(cache.resolve("size"), caches[index][1] + "\n");
    }
    Path proc = Files.createDirectories(root.resolve("proc"));
    Files.writeString(proc.resolve("meminfo"), "MemTotal:       1000 kB\nMemFree: 1 kB\n");

    Hardware host = HostDetector.detect(root, 6);
    assertEquals(6, host.cores());
    assertEquals(2 << 20, host.scratchBytes());
    assertEquals(105 << 20, host.l2Bytes());
    assertEquals(1_024_000, host.memoryBytes());
  }

  @Test
  void assumesThemWhereNothingTells() {
    assertEquals(256 << 10, HostDetector.detect(root, 1).scratchBytes());
  }
}
