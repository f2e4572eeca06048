package io.moegating.golden.soak;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import javax.management.JMException;
import javax.management.ObjectName;

/** Samples the process after each round, and fails the run if it has grown since it warmed up. */
final class MemoryWatch {
  private static final int WARM_UP_ROUNDS = Soak.ROUNDS / 5;
  private static final long MOST_HEAP_GROWTH_KIB = 512;
  private static final long MOST_RESIDENT_GROWTH_KIB = 32 << 10;
  private static final Duration HELPERS_END_WITHIN = Duration.ofSeconds(30);

  /** The JDK starts carriers and its own threads on demand. */
  private static final int MOST_THREAD_GROWTH = 4;

  // An emulated device's memory is resident too, and has a bound of its own.
  static final int RESOURCES_OF_A_LANE = 3;
  private static final long KIB_OF_A_LANE = 4 << 10;

  private record Sample(long heapKib, long residentKib, int threads) {}

  private Sample warm;
  private long heapGrowth;
  private long residentGrowth;
  private long threadGrowth;

  /** No call is under way, and no gate with helpers is open. */
  void sample(int round, long deviceResources) throws Exception {
    awaitTheHelpersEnd();
    System.gc();
    long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 10;
    long resident = residentKib() - deviceResources / RESOURCES_OF_A_LANE * KIB_OF_A_LANE;
    Sample now = new Sample(heap, resident, ManagementFactory.getThreadMXBean().getThreadCount());
    System.out.printf(
        Locale.ROOT,
        "round %2d: heap %,d KiB, resident %,d KiB, %d threads, %d device resources%n",
        round,
        now.heapKib,
        now.residentKib,
        now.threads,
        deviceResources);
    if (round <= WARM_UP_ROUNDS) {
      warm = now;
      return;
    }
    heapGrowth = Math.max(heapGrowth, now.heapKib - warm.heapKib);
    residentGrowth = Math.max(residentGrowth, now.residentKib - warm.residentKib);
    threadGrowth = Math.max(threadGrowth, now.threads - warm.threads);
    assertTrue(
        heapGrowth <= MOST_HEAP_GROWTH_KIB
            && residentGrowth <= MOST_RESIDENT_GROWTH_KIB
            && threadGrowth <= MOST_THREAD_GROWTH,
        this::toString);
  }

  private static void awaitTheHelpersEnd() throws InterruptedException {
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().startsWith("moe-gating-")) {
        thread.join(HELPERS_END_WITHIN.toMillis());
        assertFalse(thread.isAlive(), thread.getName() + " outlives the last gate that used it");
      }
    }
  }

  /** Without the pages that malloc holds but nobody uses, such as the compiler's old arenas. */
  private static long residentKib() throws IOException, JMException {
    ManagementFactory.getPlatformMBeanServer()
        .invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"),
            "systemTrimNativeHeap",
            null,
            null);
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+) kB.*", "$1"));
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "most growth since round %d: heap %,d KiB (bound %,d), resident %,d KiB (bound %,d),"
            + " threads %d (bound %d)",
        WARM_UP_ROUNDS,
        heapGrowth,
        MOST_HEAP_GROWTH_KIB,
        residentGrowth,
        MOST_RESIDENT_GROWTH_KIB,
        threadGrowth,
        MOST_THREAD_GROWTH);
  }
}
