package io.moegating.analysis.routes;

import io.moegating.analysis.routes.Suspect.Step;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Goes through the layers in order until it has a {@link Suspect}. Rounding makes the logits drift
 * a little further in each layer, while a bug makes them jump.
 *
 * <p>The limits are rules of thumb. They come from models of 2 to 40 layers with random weights,
 * whose bfloat16 copies drifted by 0.4% to 0.9% in the first layer, and later by at most 2.2 times
 * as much as in any layer before.
 */
public final class SuspectSearch {
  /** Above what float32 drifts by, and below what any 16-bit type does. */
  public static final double FLOAT32_DRIFT = 1e-4;

  private static final double JUMP = 2.5;
  private static final double LEAST_DRIFT_OF_FIRST_LAYER = 0.05;

  /** Attention spreads one token's other experts to its neighbours, in a jump smaller than this. */
  private static final double LEAST_DRIFT_AMID_ROUNDING = 0.01;

  private @Nullable Suspect suspect;

  /** A rounded bias that matters more than the logits do, which any graver fault outranks. */
  private @Nullable Suspect roundedBias;

  private @Nullable Tally before;
  private double mostDrift;
  private double mostDriftOfAllTokens;

  /** Whether the sides have so far agreed as two runs in float32 do. */
  private boolean agreeClosely = true;

  void add(Tally tally, Examples examples) {
    LogitGap gap = tally.logitGap();
    if (suspect == null && gap != null) {
      double driftBefore = gap.isOfAllTokens() ? mostDriftOfAllTokens : mostDrift;
      Step step = logitsJump(gap, driftBefore) ? Step.LOGITS : faultyStep(tally, gap);
      if (step != null) {
        suspect = new Suspect(tally, step, before, driftBefore, examples.tellingMostOf(step));
      } else if (roundedBias == null
          && tally.fromBias() >= Math.max(Cause.LEAST_EVIDENCE, tally.fromLogits())) {
        roundedBias =
            new Suspect(tally, Step.BIAS, before, driftBefore, examples.tellingMostOf(Step.BIAS));
      }
      before = tally;
      mostDrift = Math.max(mostDrift, gap.drift());
      mostDriftOfAllTokens = Math.max(mostDriftOfAllTokens, gap.driftOfAllTokens());
      agreeClosely &= gap.drift() <= FLOAT32_DRIFT;
    }
    agreeClosely &= tally.otherExperts() == 0;
  }

  private boolean logitsJump(LogitGap gap, double driftBefore) {
    if (gap.notFinite() > 0) {
      return true;
    }
    if (before == null) {
      return gap.drift() > LEAST_DRIFT_OF_FIRST_LAYER;
    }
    double least = agreeClosely ? FLOAT32_DRIFT : LEAST_DRIFT_AMID_ROUNDING;
    return gap.drift() > Math.max(least, JUMP * driftBefore);
  }

  private @Nullable Step faultyStep(Tally tally, LogitGap gap) {
    BiasChange bias = tally.biasChange();
    if (bias != null && !bias.isRounding()) {
      return Step.BIAS;
    }
    if (tally.unexplained() > 0) {
      return Step.CHOICE;
    }
    boolean sameLogitsGiveOtherWeights = gap.largest() == 0 && tally.otherWeights() > 0;
    return tally.weightCause() != null || sameLogitsGiveOtherWeights ? Step.WEIGHTS : null;
  }

  Optional<Suspect> suspect() {
    return Optional.ofNullable(suspect == null ? roundedBias : suspect);
  }
}
