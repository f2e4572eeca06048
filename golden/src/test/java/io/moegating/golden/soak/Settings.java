package io.moegating.golden.soak;

import io.moegating.Backend;

/**
 * What one soak does.
 *
 * @param calls how many results to compare; refused calls come on top
 * @param largestBatch the most of tokens x (experts + 4 k) in a call of more than one row
 */
record Settings(Backend backend, long calls, int largestBatch, boolean virtualThreads, long seed) {
  static Settings fromProperties(Backend backend) {
    String calls = System.getProperty("moe.calls", isEmulated(backend) ? "4000" : "10000000");
    return new Settings(
        backend,
        Long.parseLong(calls),
        isEmulated(backend) ? 1 << 12 : 1 << 19,
        Boolean.getBoolean("moe.virtual"),
        Long.parseLong(System.getProperty("moe.seed", "0")));
  }

  private static boolean isEmulated(Backend backend) {
    return backend == Backend.CUDA || backend == Backend.ASCEND;
  }

  boolean isEmulated() {
    return isEmulated(backend);
  }

  /** One step in so many is an event of each kind. The emulators' few calls need them oftener. */
  int stepsPerEvent() {
    return isEmulated() ? 10 : 100;
  }

  @Override
  public String toString() {
    return "%s%s, %s threads, JDK %s, seed %d"
        .formatted(
            backend,
            isEmulated() ? " (emulated)" : "",
            virtualThreads ? "virtual" : "platform",
            Runtime.version(),
            seed);
  }
}
