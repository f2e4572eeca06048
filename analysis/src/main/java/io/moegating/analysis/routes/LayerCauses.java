package io.moegating.analysis.routes;

import io.moegating.analysis.routes.LayerPairs.Pair;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.routing.Layer;
import java.util.Objects;
import java.util.Optional;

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
      addWeightCause(tally);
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
    Optional<Cause> ofA = sample(Which.A).flatMap(sample -> ChoiceCauses.find(sample, nearTie));
    Optional<Cause> ofB = sample(Which.B).flatMap(sample -> ChoiceCauses.find(sample, nearTie));
    return areAlike(ofA, ofB) ? ofB.map(Cause::onEachSide) : ofB.or(() -> ofA);
  }

  private static boolean areAlike(Optional<Cause> ofA, Optional<Cause> ofB) {
    return ofA.map(Cause::change).equals(ofB.map(Cause::change));
  }

  /** Where both sides stray from the rules in the same way, that is not why they differ. */
  private void addWeightCause(Tally tally) throws FileException {
    Optional<WeightCauses> ofA = sample(Which.A).map(WeightCauses::new);
    Optional<WeightCauses> ofB = sample(Which.B).map(WeightCauses::new);
    Optional<Cause> causeOfA = ofA.flatMap(WeightCauses::find);
    Optional<Cause> causeOfB = ofB.flatMap(WeightCauses::find);
    if (!areAlike(causeOfA, causeOfB)) {
      tally.weightCause = causeOfB.orElseGet(causeOfA::orElseThrow);
    } else if (tally.logitGap() != null) {
      tally.strayWeights = straysAlone(ofB, ofA).or(() -> straysAlone(ofA, ofB)).orElse(null);
    }
  }

  /** A side that was routed here has no sample, and never strays. */
  private static Optional<StrayWeights> straysAlone(
      Optional<WeightCauses> side, Optional<WeightCauses> other) {
    int ofOther = other.map(weights -> weights.strays().against()).orElse(0);
    return side.map(WeightCauses::strays)
        .filter(strays -> strays.against() >= Cause.LEAST_EVIDENCE)
        .filter(strays -> ofOther <= Cause.mostLeft(strays.against()));
  }

  private Optional<Sample> sample(Which which) throws FileException {
    return Sample.take(which, pair, a, b, lineup);
  }
}
