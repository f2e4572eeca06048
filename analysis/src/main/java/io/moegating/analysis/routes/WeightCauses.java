package io.moegating.analysis.routes;

import io.moegating.GateSpec;
import io.moegating.Logits;
import io.moegating.Routing;
import io.moegating.ScoreFunction;
import io.moegating.dispatch.LiveTokens;
import io.moegating.dispatch.Replay;
import io.moegating.formats.internal.Text;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Looks for the rule by which a side weighs its experts, if that is not the model's. The weights
 * are held against the logits, so the answer does not depend on what earlier layers did.
 */
final class WeightCauses {
  private final Sample sample;
  private final GateSpec spec;
  private final List<Sample.Token> tokens;
  private final int against;

  WeightCauses(Sample sample) {
    this.sample = sample;
    spec = Objects.requireNonNull(sample.logits().spec());
    tokens =
        sample.tokens().stream()
            .filter(token -> token.choices().weights().size() == spec.k())
            .toList();
    against = countAgainst(replay(spec), 1);
  }

  StrayWeights strays() {
    return new StrayWeights(sample.side(), tokens.size(), against);
  }

  Optional<Cause> find() {
    if (against < Cause.LEAST_EVIDENCE) {
      return Optional.empty();
    }
    double[][] scores = scoresBy(spec.score());
    List<Cause> candidates = new ArrayList<>();
    addBothWays(List.of(), scores, candidates);
    float[] bias = sample.logits().biasOf(sample.layer());
    if (bias != null) {
      addBothWays(List.of("let the bias into its weights"), plus(scores, bias), candidates);
    }
    for (ScoreFunction other : ScoreFunction.values()) {
      if (other != spec.score()) {
        addBothWays(List.of("scored by " + Text.name(other)), scoresBy(other), candidates);
      }
    }
    return Cause.best(candidates.stream());
  }

  /** With the model's choice of whether to renormalize, and with the other. */
  private void addBothWays(List<String> changes, double[][] scores, List<Cause> candidates) {
    boolean renormalizes = spec.renormalize();
    candidates.add(tryOut(changes, renormalizes ? shares(scores) : scores));
    List<String> more = new ArrayList<>(changes);
    more.add((renormalizes ? "did not renormalize" : "renormalized") + " its weights");
    candidates.add(tryOut(more, renormalizes ? scores : shares(scores)));
  }

  /** Adds a change of scale, if the model's does not fit. */
  private Cause tryOut(List<String> changes, double[][] unscaled) {
    List<String> all = new ArrayList<>(changes);
    double scale = medianRatio(unscaled);
    if (!Double.isFinite(scale) || isClose(scale, spec.scale())) {
      scale = spec.scale();
    } else {
      all.add("scaled its weights by " + rounded(scale) + " in place of " + rounded(spec.scale()));
    }
    int left = all.isEmpty() ? against : countAgainst(unscaled, scale);
    return new Cause(
        sample.side(), "it " + String.join(" and ", all), tokens.size(), against, left);
  }

  private double[][] scoresBy(ScoreFunction score) {
    return replay(spec.toBuilder().score(score).renormalize(false).scale(1).build());
  }

  private double[][] replay(GateSpec rules) {
    Replay replay = Replay.of(rules, /* withBias= */ false);
    double[][] weights = new double[tokens.size()][rules.k()];
    for (int at = 0; at < weights.length; at++) {
      Sample.Token token = tokens.get(at);
      Routing routing = Routing.of(idsOf(token), new float[rules.k()], rules.k());
      replay.weigh(Logits.of(token.logits(), 1, rules.experts()), routing, LiveTokens.of(1));
      Arrays.setAll(weights[at], rank -> routing.weight(0, rank));
    }
    return weights;
  }

  private static int[] idsOf(Sample.Token token) {
    return token.choices().experts().stream().mapToInt(Integer::intValue).toArray();
  }

  private static double[][] shares(double[][] rows) {
    double[][] shares = new double[rows.length][];
    for (int at = 0; at < rows.length; at++) {
      double sum = Arrays.stream(rows[at]).sum();
      shares[at] = Arrays.stream(rows[at]).map(value -> value / sum).toArray();
    }
    return shares;
  }

  private double[][] plus(double[][] scores, float[] bias) {
    double[][] keys = new double[scores.length][spec.k()];
    for (int at = 0; at < keys.length; at++) {
      int[] ids = idsOf(tokens.get(at));
      for (int rank = 0; rank < ids.length; rank++) {
        keys[at][rank] = scores[at][rank] + bias[ids[rank]];
      }
    }
    return keys;
  }

  private double medianRatio(double[][] expected) {
    double[] ratios = new double[expected.length];
    Arrays.setAll(ratios, at -> weight(at, 0) / expected[at][0]);
    Arrays.sort(ratios);
    return ratios[ratios.length / 2];
  }

  private int countAgainst(double[][] expected, double scale) {
    return (int)
        IntStream.range(0, expected.length).filter(at -> !fits(at, expected[at], scale)).count();
  }

  private boolean fits(int token, double[] expected, double scale) {
    return IntStream.range(0, expected.length)
        .allMatch(rank -> isClose(weight(token, rank), scale * expected[rank]));
  }

  private double weight(int token, int rank) {
    return tokens.get(token).choices().weights().get(rank);
  }

  private static boolean isClose(double value, double expected) {
    return Math.abs(value - expected) <= Bfloat16.FEW_ROUNDINGS * Math.abs(expected);
  }

  private static String rounded(double scale) {
    return BigDecimal.valueOf(scale).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
