package io.moegating.analysis.routes;

import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A change of the rules under which one side's choices, or its weights, fit the logits.
 *
 * @param side A, B or "each side"
 * @param change completes "it routes as if"
 * @param tokens those that were tried
 * @param against how many of them go against the logits under the model's rules
 * @param left how many still do after the change
 */
public record Cause(String side, String change, int tokens, int against, int left) {
  static final int LEAST_EVIDENCE = 5;

  /** A cause leaves at most one in so many of the tokens that go against the logits. */
  private static final int LEAST_REDUCTION = 4;

  boolean isRounding() {
    return change.endsWith(RuleDeviation.ROUNDED);
  }

  Cause onEachSide() {
    return new Cause("each side", change, tokens, against, left);
  }

  static int mostLeft(int against) {
    return against / LEAST_REDUCTION;
  }

  /** The first of those that leave the fewest tokens, if that is few enough. */
  static Optional<Cause> best(Stream<Cause> candidates) {
    return candidates
        .filter(cause -> cause.left <= mostLeft(cause.against))
        .min(Comparator.comparingInt(Cause::left));
  }
}
