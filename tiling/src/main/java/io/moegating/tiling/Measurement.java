package io.moegating.tiling;

/**
 * A timed run, from which {@link Hardware#refit} learns.
 *
 * @param plan the plan that ran
 * @param seconds how long the call took
 */
public record Measurement(Plan plan, double seconds) {
  /** Refuses a time that is not positive and finite. */
  public Measurement {
    if (!(seconds > 0 && Double.isFinite(seconds))) {
      throw new IllegalArgumentException("seconds is " + seconds + ", but must be above 0");
    }
  }
}
