package io.moegating.training;

import static io.moegating.internal.Arguments.checkFinite;
import static io.moegating.internal.Arguments.refused;

/** Balances the load with no loss, as DeepSeek-V3 does, by moving the gate's bias. */
public final class BiasUpdate {
  private BiasUpdate() {}

  /**
   * Lowers the bias of each expert above the mean load, and raises that of each below it. The
   * comparison is exact, so devices that have the same counts keep the same bias.
   *
   * @param counts each expert's tokens in the whole step, before any capacity
   * @param rate the size of a move: finite, and not negative
   * @param bias one finite value for each expert, changed in place
   */
  public static void apply(int[] counts, float rate, float[] bias) {
    if (!(rate >= 0 && Float.isFinite(rate))) {
      throw refused("rate", rate, "finite and not negative");
    }
    checkFinite(bias);
    long total = Checks.total(counts, bias.length);
    for (int expert = 0; expert < bias.length; expert++) {
      bias[expert] += rate * Long.signum(total - (long) counts[expert] * bias.length);
    }
  }
}
