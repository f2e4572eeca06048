package io.moegating.golden;

import io.moegating.EpsilonMode;
import io.moegating.GateSpec;
import java.util.Arrays;
import java.util.stream.IntStream;

/** One token's scores, and its weights for given ids, in float64 with the JDK's exp and log1p. */
final class Float64Router {
  private Float64Router() {}

  static double[] row(Batch batch, int token) {
    return IntStream.range(0, batch.spec.experts())
        .mapToDouble(expert -> cleaned(batch.logit(token, expert)))
        .toArray();
  }

  private static double cleaned(float logit) {
    return Float.isNaN(logit) ? Double.NEGATIVE_INFINITY : Math.min(logit, Float.MAX_VALUE) + 0.0;
  }

  static double[] scores(GateSpec spec, double[] logits) {
    double most = Arrays.stream(logits).reduce(-Float.MAX_VALUE, Math::max);
    double sum = Math.max(1, Arrays.stream(logits).map(x -> Math.exp(x - most)).sum());
    return Arrays.stream(logits)
        .map(
            x ->
                switch (spec.score()) {
                  case SOFTMAX -> Math.exp(x - most) / sum;
                  case SIGMOID -> 1 / (1 + Math.exp(-x));
                  case SQRTSOFTPLUS ->
                      Math.sqrt(Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))));
                })
        .toArray();
  }

  /** An id of -1 gets 0. */
  static double[] weights(GateSpec spec, double[] logits, int[] ids) {
    double[] scores = scores(spec, logits);
    double[] chosen = Arrays.stream(ids).mapToDouble(id -> id < 0 ? 0 : scores[id]).toArray();
    double sum = Arrays.stream(chosen).sum();
    double guarded =
        spec.epsilonMode() == EpsilonMode.ADD
            ? sum + spec.epsilon()
            : Math.max(sum, spec.epsilon());
    double divisor = spec.renormalize() ? guarded : 1;
    return Arrays.stream(chosen).map(s -> divisor == 0 ? 0 : s / divisor * spec.scale()).toArray();
  }
}
