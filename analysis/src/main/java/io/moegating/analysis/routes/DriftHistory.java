package io.moegating.analysis.routes;

import org.jspecify.annotations.Nullable;

/**
 * How far the logits have drifted in the layers so far. Rounding makes them drift a little further
 * in each layer, while a bug makes them jump.
 *
 * <p>The limits are rules of thumb. They come from 25 small models of 18 families with random
 * weights. Their bfloat16 copies drifted by 0.4% to 1.3% in the first layer. Later they drifted by
 * at most 2.3 times as much as in any layer before, except for three that reached 2.8 to 4.5.
 */
final class DriftHistory {
  private static final double RISE = 2.5;
  private static final double JUMP = 5;
  private static final double LEAST_DRIFT_OF_FIRST_LAYER = 0.05;

  /** Attention spreads one token's other experts to its neighbours, in a jump smaller than this. */
  private static final double LEAST_DRIFT_AMID_ROUNDING = 0.01;

  private @Nullable Tally last;
  private double mostDrift;
  private double mostDriftOfAllTokens;

  /** Whether the sides have so far agreed as two runs in float32 do. */
  private boolean agreeClosely = true;

  void add(Tally tally, LogitGap gap) {
    last = tally;
    mostDrift = Math.max(mostDrift, gap.drift());
    mostDriftOfAllTokens = Math.max(mostDriftOfAllTokens, gap.driftOfAllTokens());
    agreeClosely &= gap.isWithinFloat32() && tally.otherExperts() == 0;
  }

  @Nullable Tally last() {
    return last;
  }

  /** Measured over the same kind of tokens as that gap is. */
  double mostBefore(LogitGap gap) {
    return gap.isOfAllTokens() ? mostDriftOfAllTokens : mostDrift;
  }

  /** By more than rounding gives. */
  boolean jumpsTo(LogitGap gap) {
    return last == null ? gap.drift() > LEAST_DRIFT_OF_FIRST_LAYER : grows(gap, JUMP);
  }

  /** By more than rounding usually gives. */
  boolean risesTo(LogitGap gap) {
    return last != null && grows(gap, RISE);
  }

  private boolean grows(LogitGap gap, double factor) {
    boolean isLarge =
        agreeClosely ? !gap.isWithinFloat32() : gap.drift() > LEAST_DRIFT_AMID_ROUNDING;
    return isLarge && gap.drift() > factor * mostBefore(gap);
  }
}
