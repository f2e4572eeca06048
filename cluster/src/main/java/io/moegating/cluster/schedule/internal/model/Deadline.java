package io.moegating.cluster.schedule.internal.model;

/** The moment at which a solver must stop. An interrupt brings it forward to now. */
public record Deadline(long nanos) {
  public static Deadline after(double seconds) {
    return new Deadline(System.nanoTime() + (long) (seconds * 1e9));
  }

  public double secondsLeft() {
    return Thread.currentThread().isInterrupted()
        ? 0
        : Math.max(0, (double) (nanos - System.nanoTime()) / 1e9);
  }

  public boolean hasPassed() {
    return secondsLeft() == 0;
  }

  /** A deadline that leaves some of the remaining time for what follows. */
  public Deadline share(double fraction) {
    return after(secondsLeft() * fraction);
  }
}
