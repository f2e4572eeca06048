package io.moegating.golden;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.Routing;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;

/** The contract's six steps for one token in float64, with the JDK's exp and log1p. */
final class Float64Oracle {
  private final GateSpec spec;
  private final String where;
  private final int token;
  private final boolean ranksLogits;
  private final double[] logits;
  private final double[] scores;
  private final double[] keys;

  /** How far a float32 key may be from these. */
  private final double[] slack;

  Float64Oracle(Batch batch, int token) {
    this.spec = batch.spec;
    this.token = token;
    where = "token " + token + " of " + batch;
    logits = Float64Router.row(batch, token);
    scores = Float64Router.scores(spec, logits);
    ranksLogits = batch.bias == null && !(dropsGroups() && ratesByTwo());
    keys = ranksLogits ? logits : scores.clone();
    slack = new double[keys.length];
    for (int expert = 0; expert < keys.length && !ranksLogits; expert++) {
      keys[expert] += batch.bias == null ? 0 : batch.bias[expert];
      slack[expert] = 1e-5 * scores[expert] + 2e-7 * Math.abs(keys[expert]) + 1e-36;
    }
  }

  private boolean dropsGroups() {
    return spec.groupsKept() < spec.groups();
  }

  private boolean ratesByTwo() {
    return spec.groupScore() == GroupScore.TOP2SUM;
  }

  /** Holds a result to every promise of the contract but that of the same bits. */
  void check(Routing routing) {
    int[] ids = routing.experts(token);
    assertEquals(spec.k(), Arrays.stream(ids).distinct().count(), where);
    for (int rank = 0; rank < ids.length; rank++) {
      assertTrue(ids[rank] >= 0 && ids[rank] < spec.experts(), where);
      assertTrue(Float.isFinite(routing.weight(token, rank)), where);
    }
    checkChoice(ids);
    checkWeights(ids, routing.weights(token));
  }

  void checkScores(Routing routing) {
    for (int expert = 0; expert < scores.length; expert++) {
      double tolerance = 1e-5 * scores[expert] + 1e-36;
      assertEquals(scores[expert], routing.score(token, expert), tolerance, where);
    }
  }

  private void checkChoice(int[] ids) {
    int size = spec.experts() / spec.groups();
    double[] ratings = new double[spec.groups()];
    Arrays.setAll(ratings, group -> dropsGroups() ? rate(group * size, size) : 0);
    int[] groups = descending(ratings);
    if (dropsGroups() && !ranksLogits) {
      double gap = ratings[groups[spec.groupsKept() - 1]] - ratings[groups[spec.groupsKept()]];
      boolean overflows = Arrays.stream(ratings).anyMatch(r -> Math.abs(r) > Float.MAX_VALUE);
      if (overflows || gap <= 6 * Arrays.stream(slack).max().orElseThrow()) {
        return; // The groups nearly tie, so float32 may rightly keep others.
      }
    }
    boolean[] kept = new boolean[spec.groups()];
    Arrays.stream(groups).limit(spec.groupsKept()).forEach(group -> kept[group] = true);
    int[] best = Arrays.stream(descending(keys)).filter(expert -> kept[expert / size]).toArray();
    for (int rank = 0; rank < ids.length; rank++) {
      int got = ids[rank];
      int wanted = best[rank];
      boolean nearlyTie =
          !ranksLogits && Math.abs(keys[got] - keys[wanted]) <= 2 * (slack[got] + slack[wanted]);
      assertTrue(
          got == wanted || (nearlyTie && kept[got / size]),
          () -> "expert " + got + " in place of " + wanted + " for " + where);
    }
  }

  private double rate(int first, int size) {
    double[] sorted = Arrays.stream(keys, first, first + size).sorted().toArray();
    return sorted[size - 1] + (ratesByTwo() ? sorted[size - 2] : 0);
  }

  private static int[] descending(double[] values) {
    return IntStream.range(0, values.length)
        .boxed()
        .sorted(Comparator.comparing((Integer i) -> values[i]).reversed())
        .mapToInt(Integer::intValue)
        .toArray();
  }

  private void checkWeights(int[] ids, float[] weights) {
    double sum = Arrays.stream(ids).mapToDouble(id -> scores[id]).sum();
    if (sum < 1e-25) {
      return; // The contract promises no accuracy here.
    }
    double[] exact = Float64Router.weights(spec, logits, ids);
    for (int rank = 0; rank < ids.length; rank++) {
      double wanted = exact[rank];
      assertEquals(wanted, weights[rank], 1e-5 * wanted + 1e-11 * spec.scale(), where);
    }
  }
}
