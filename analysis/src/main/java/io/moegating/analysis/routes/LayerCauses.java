package io.moegating.analysis.routes;

import io.moegating.analysis.routes.LayerPairs.Pair;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.routing.Layer;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/** Looks for the causes of one layer's differences, once those have been counted. */
record LayerCauses(Pair pair, Side a, Side b, Lineup lineup) {
  void addTo(Tally tally, double nearTie) throws FileException {
    if (tally.fromBias() > 0) {
      tally.biasChange = biasChange();
    }
    if (tally.unexplained() > 0 && tally.otherK() == null) {
      tally.choiceCause = choiceCause(nearTie).orElse(null);
    }
    if (tally.otherWeights() > 0) {
      tally.weightCause = weightCause().orElse(null);
    }
  }

  private BiasChange biasChange() {
    SideLogits ofA = Objects.requireNonNull(a.logits);
    SideLogits ofB = Objects.requireNonNull(b.logits);
    Layer layerOfA = Objects.requireNonNull(ofA.of(pair.a()));
    Layer layerOfB = Objects.requireNonNull(ofB.of(pair.b()));
    return BiasChange.between(ofA.source, layerOfA, ofB.source, layerOfB);
  }

  private Optional<Cause> choiceCause(double nearTie) throws FileException {
    Function<Sample, Optional<Cause>> search = sample -> ChoiceCauses.find(sample, nearTie);
    Optional<Cause> ofB = sample(/* isB= */ true).flatMap(search);
    return ofB.isPresent() ? ofB : sample(/* isB= */ false).flatMap(search);
  }

  /** Where both sides stray from the rules in the same way, that is not why they differ. */
  private Optional<Cause> weightCause() throws FileException {
    Optional<Cause> ofA = sample(/* isB= */ false).flatMap(WeightCauses::find);
    Optional<Cause> ofB = sample(/* isB= */ true).flatMap(WeightCauses::find);
    return ofA.map(Cause::change).equals(ofB.map(Cause::change))
        ? Optional.empty()
        : ofB.or(() -> ofA);
  }

  private Optional<Sample> sample(boolean isB) throws FileException {
    return Sample.take(isB, pair, a, b, lineup);
  }
}
