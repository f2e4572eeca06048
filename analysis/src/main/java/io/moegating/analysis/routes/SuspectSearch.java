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
  private Optional<Suspect> grave = Optional.empty();
  private Optional<Suspect> slight = Optional.empty();

  void add(Tally tally, Examples examples) {
    LogitGap gap = tally.logitGap();
    if (gap != null) {
      grave = grave.or(() -> suspect(graveFault(tally, gap), tally, gap, examples));
      slight = slight.or(() -> suspect(slightFault(tally, gap), tally, gap, examples));
      history.add(tally, gap);
    }
  }

  Optional<Suspect> result() {
    return grave.or(() -> slight);
  }

  private Optional<Suspect> suspect(
      @Nullable Step fault, Tally tally, LogitGap gap, Examples examples) {
    return Optional.ofNullable(fault)
        .map(
            step ->
                new Suspect(
                    tally,
                    step,
                    history.last(),
                    history.mostBefore(gap),
                    examples.tellingMostOf(step)));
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
            && tally.largestWeightGap() > Bfloat16.FEW_ROUNDINGS;
    return breakTheRules || outrunTheLogits ? Step.WEIGHTS : null;
  }

  /** It must part more tokens than the rounding of the logits does. */
  private static @Nullable Step slightFault(Tally tally, LogitGap gap) {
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
