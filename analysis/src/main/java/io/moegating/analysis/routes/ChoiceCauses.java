package io.moegating.analysis.routes;

import java.util.Optional;

/**
 * Looks for the {@link RuleDeviation} that explains a side's choices. It must fit the tokens that
 * agree as well as those that differ, since almost any change would excuse a few flips by chance.
 */
final class ChoiceCauses {
  private ChoiceCauses() {}

  static Optional<Cause> find(Sample sample, double nearTie) {
    int tokens = sample.tokens().size();
    RuleDeviation none = RuleDeviation.none(sample.logits(), sample.layer());
    int against = countAgainst(sample, none, nearTie, tokens);
    if (against < Cause.LEAST_EVIDENCE) {
      return Optional.empty();
    }
    return Cause.best(
        RuleDeviation.all(sample.logits(), sample.layer()).stream()
            .map(
                deviation -> {
                  int left = countAgainst(sample, deviation, nearTie, Cause.mostLeft(against));
                  return new Cause(sample.side(), deviation.change(), tokens, against, left);
                }));
  }

  /** It stops once there are more than {@code most}. */
  private static int countAgainst(
      Sample sample, RuleDeviation deviation, double nearTie, int most) {
    int against = 0;
    try (ChoiceScorer scorer = new ChoiceScorer(deviation.spec())) {
      for (int at = 0; at < sample.tokens().size() && against <= most; at++) {
        Sample.Token token = sample.tokens().get(at);
        scorer.load(deviation.logits().apply(token.logits()), deviation.bias());
        against += scorer.marginOf(token.choices().experts()) >= -nearTie ? 0 : 1;
      }
    }
    return against;
  }
}
