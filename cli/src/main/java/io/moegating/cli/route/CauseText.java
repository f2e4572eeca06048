package io.moegating.cli.route;

import io.moegating.analysis.routes.Bfloat16;
import io.moegating.analysis.routes.BiasChange;
import io.moegating.analysis.routes.Cause;
import io.moegating.analysis.routes.Diff;
import io.moegating.analysis.routes.StrayWeights;
import io.moegating.analysis.routes.Tally;
import io.moegating.formats.internal.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** A sentence for each cause of a mismatch, and one for the layers that have none. */
final class CauseText {
  private final Diff diff;
  private final List<String> sentences = new ArrayList<>();

  private CauseText(Diff diff) {
    this.diff = diff;
  }

  static List<String> of(Diff diff) {
    CauseText text = new CauseText(diff);
    text.addOtherK();
    text.addRules(Tally::choiceCause, "go");
    text.addRules(Tally::weightCause, "have weights that go");
    text.addBiases(/* areRounding= */ false);
    text.addUnexplained();
    text.addStrayWeights();
    text.addBiases(/* areRounding= */ true);
    return text.sentences;
  }

  private void addOtherK() {
    layersBy(Tally::otherK)
        .forEach(
            (k, layers) ->
                add(
                    layers,
                    Text.format(
                        "A gives a token %s, and B %,d", Text.count(k.ofA(), "expert"), k.ofB())));
  }

  private void addRules(Function<Tally, @Nullable Cause> causeOf, String verb) {
    layersBy(tally -> clause(causeOf.apply(tally)))
        .forEach((clause, layers) -> add(layers, clause + ". " + evidence(layers, causeOf, verb)));
  }

  private static String evidence(
      List<Tally> layers, Function<Tally, @Nullable Cause> causeOf, String verb) {
    List<Cause> causes = layers.stream().map(causeOf).filter(Objects::nonNull).toList();
    return Text.format(
        "Of %s tried, %,d %s against the logits, and with that change %,d",
        Text.count(sum(causes, Cause::tokens), "token"),
        sum(causes, Cause::against),
        verb,
        sum(causes, Cause::left));
  }

  private static @Nullable String clause(@Nullable Cause cause) {
    return cause == null ? null : cause.side() + " routes as if " + cause.change();
  }

  private static <T> long sum(List<T> items, ToIntFunction<T> count) {
    return items.stream().mapToLong(count::applyAsInt).sum();
  }

  private void addBiases(boolean areRounding) {
    layersBy(Tally::biasChange)
        .forEach(
            (change, layers) -> {
              if (change.isRounding() == areRounding) {
                addBias(change, layers);
              }
            });
  }

  private void addBias(BiasChange change, List<Tally> layers) {
    sentences.add(
        Text.format(
            "%s%s: %s, which explains %,d of the %s with other experts there.",
            change.isRounding() ? "Rounding" : "Cause",
            DiffText.in(layers, diff),
            change.description(),
            layers.stream().mapToLong(Tally::fromBias).sum(),
            Text.count(layers.stream().mapToLong(Tally::otherExperts).sum(), "token")));
  }

  private void addUnexplained() {
    List<Tally> layers =
        diff.tallies().stream()
            .filter(tally -> tally.unexplained() > 0)
            .filter(tally -> tally.choiceCause() == null && tally.otherK() == null)
            .toList();
    if (!layers.isEmpty()) {
      sentences.add("No cause found" + DiffText.in(layers, diff) + remedy(layers));
    }
  }

  private void addStrayWeights() {
    layersBy(tally -> tally.strayWeights() == null ? null : tally.strayWeights().side())
        .forEach(this::addStrayWeights);
  }

  private void addStrayWeights(String side, List<Tally> layers) {
    List<StrayWeights> strays =
        layers.stream().map(Tally::strayWeights).filter(Objects::nonNull).toList();
    sentences.add(
        Text.format(
            "No cause found%s for %s's weights. Of %s tried, %,d have weights that its own logits do not give.",
            DiffText.in(layers, diff),
            side,
            Text.count(sum(strays, StrayWeights::tokens), "token"),
            sum(strays, StrayWeights::against)));
  }

  private String remedy(List<Tally> layers) {
    double gap = layers.stream().mapToDouble(Tally::largestUnexplainedGap).max().orElse(0);
    String rounding =
        gap <= Bfloat16.STEP
            ? " Rounding to bfloat16 could give such gaps, and --near-tie 0.008 allows for that."
            : "";
    if (diff.hasLogitsOfBoth()) {
      return " for the choices that go against the logits." + rounding;
    }
    Optional<Tally> upstream = diff.tallies().stream().filter(CauseText::hasCause).findFirst();
    if (upstream.isPresent() && upstream.get().layer() < layers.get(0).layer()) {
      return ", but what layer " + upstream.get().layer() + " changed reaches every later layer.";
    }
    return ": the logits may differ, which --logits and --b-logits together would show." + rounding;
  }

  private static boolean hasCause(Tally tally) {
    return tally.choiceCause() != null || tally.weightCause() != null || tally.otherK() != null;
  }

  /** Leaves out the layers whose key is null. */
  private <K> Map<K, List<Tally>> layersBy(Function<Tally, @Nullable K> keyOf) {
    Map<K, List<Tally>> layers = new LinkedHashMap<>();
    for (Tally tally : diff.tallies()) {
      K key = keyOf.apply(tally);
      if (key != null) {
        layers.computeIfAbsent(key, unused -> new ArrayList<>()).add(tally);
      }
    }
    return layers;
  }

  private void add(List<Tally> layers, String cause) {
    sentences.add("Cause" + DiffText.in(layers, diff) + ": " + cause + ".");
  }
}
