package io.moegating.analysis.routes;

import io.moegating.analysis.routes.Suspect.Step;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Goes through the layers in order for a {@link Suspect}. A fault is slight if rounding to 16 bits
 * could give it, and then a grave one in any later layer outranks it.
 */
final class SuspectSearch {
  private final DriftHistory history = new DriftHistory();
  private @Nullable Suspect suspect;

  void add(Tally tally, Examples examples) {
    LogitGap gap = tally.logitGap();
    if (gap == null || (suspect != null && !suspect.mayBeRounding())) {
      return;
    }
    Step grave = graveFault(tally, gap);
    Step step = grave == null && suspect == null ? slightFault(tally, gap) : grave;
    if (step != null) {
      suspect =
          new Suspect(
              tally,
              step,
              /* mayBeRounding= */ grave == null,
              history.last(),
              history.mostBefore(gap),
              examples.tellingMostOf(step));
    }
    history.add(tally, gap);
  }

  Optional<Suspect> result() {
    return Optional.ofNullable(suspect);
  }

  private @Nullable Step graveFault(Tally tally, LogitGap gap) {
    if (gap.notFinite() > 0 || history.jumpsTo(gap)) {
      return Step.LOGITS;
    }
    BiasChange bias = tally.biasChange();
    if (bias != null && !bias.isRounding()) {
      return Step.BIAS;
    }
    Cause cause = tally.choiceCause();
    if (cause == null
        ? tally.largestUnexplainedGap() > Bfloat16.FEW_ROUNDINGS
        : !cause.isRounding()) {
      return Step.CHOICE;
    }
    boolean breakTheRules = tally.weightCause() != null || tally.strayWeights() != null;
    boolean outrunTheLogits =
        gap.isWithinFloat32()
            && tally.otherWeights() > 0
            && tally.largestWeightGap > Bfloat16.FEW_ROUNDINGS;
    return breakTheRules || outrunTheLogits ? Step.WEIGHTS : null;
  }

  private @Nullable Step slightFault(Tally tally, LogitGap gap) {
    if (history.risesTo(gap)) {
      return Step.LOGITS;
    }
    // A later step must part more tokens than the rounding of the logits does.
    long least = Math.max(Cause.LEAST_EVIDENCE, tally.fromLogits());
    if (tally.fromBias() >= least) {
      return Step.BIAS;
    }
    if (tally.unexplained() >= least) {
      return Step.CHOICE;
    }
    return gap.largest() == 0 && tally.otherWeights() >= least ? Step.WEIGHTS : null;
  }
}
