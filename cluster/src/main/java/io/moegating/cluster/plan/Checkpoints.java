package io.moegating.cluster.plan;

/**
 * How often to save a job's state, if chips fail independently and any failure stops them all.
 *
 * @param secondsBetweenFailures the mean for the whole cluster
 * @param intervalSeconds the work between checkpoints that loses the least time
 * @param lostShare the share of the time that then goes on saving and on redoing; restarts are not
 *     counted
 */
public record Checkpoints(double secondsBetweenFailures, double intervalSeconds, double lostShare) {
  private static final double SECONDS_IN_A_YEAR = 365 * 86_400.0;

  /**
   * Works out the interval by Daly's formula, which is near the square root of 2 x save time x time
   * between failures.
   *
   * @param failuresPerChipYear the failures of one chip in a year, on average
   * @param saveSeconds the time to write one checkpoint
   */
  public static Checkpoints of(int chips, double failuresPerChipYear, double saveSeconds) {
    if (chips < 1 || !(failuresPerChipYear >= 1e-9 && failuresPerChipYear <= 1e9)) {
      throw new IllegalArgumentException(
          "the failure rate is "
              + failuresPerChipYear
              + ", but must be 1e-9 to 1e9 a chip and year");
    }
    if (!(saveSeconds > 0 && saveSeconds <= SECONDS_IN_A_YEAR)) {
      throw new IllegalArgumentException(
          "a checkpoint takes " + saveSeconds + " s, but must take over 0 and at most a year");
    }
    double between = SECONDS_IN_A_YEAR / failuresPerChipYear / chips;
    double half = saveSeconds / (2 * between);
    double interval =
        half >= 1
            ? between
            : 2 * between * Math.sqrt(half) * (1 + Math.sqrt(half) / 3 + half / 9) - saveSeconds;
    double spent = between * StrictMath.expm1((interval + saveSeconds) / between);
    return new Checkpoints(between, interval, 1 - interval / spent);
  }
}
