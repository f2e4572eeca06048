package io.moegating.golden.soak;

import io.moegating.Logits;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Logits and a bias that some threads overwrite while others route them. */
final class ChangingInput {
  /** Among them, pairs so far apart that the exp of their difference overflows. */
  private static final float[] LOGITS = {0, 89, -89, 1e30f, Float.NaN, Float.POSITIVE_INFINITY};

  private final int experts;
  private final float[] logits;
  private final float[] bias;

  ChangingInput(Router router) {
    experts = router.spec().experts();
    logits = new float[(router.cases().get(0).tokens() + 1) * experts];
    bias = new float[experts];
  }

  Call replaceInputOf(Call call) {
    return call.with(Logits.of(logits, call.logits().tokens(), experts))
        .with(call.bias() == null ? null : bias);
  }

  void overwrite(SplittableRandom random) {
    int expert = random.nextInt(experts);
    bias[expert] = Float.NaN;
    Arrays.fill(logits, LOGITS[random.nextInt(LOGITS.length)]);
    bias[expert] = random.nextFloat();
    Arrays.fill(logits, LOGITS[random.nextInt(LOGITS.length)]);
  }
}
