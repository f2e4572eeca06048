package io.moegating;

import static io.moegating.internal.Arguments.checkAddress;
import static io.moegating.internal.Arguments.checkRange;

/**
 * Where {@link Gate#enqueue} puts its results in a GPU's or NPU's memory: dense matrices, one row a
 * token. It only describes the memory: the caller owns it, and answers for its size. Immutable.
 */
public final class DeviceRouting {
  private final long ids;
  private final long weights;
  private final long scores;
  private final int tokens;
  private final int k;

  private DeviceRouting(long ids, long weights, long scores, int tokens, int k) {
    this.ids = ids;
    this.weights = weights;
    this.scores = scores;
    this.tokens = tokens;
    this.k = k;
  }

  /**
   * Describes the memory for experts and weights.
   *
   * @param ids the address of tokens x k 32-bit integers
   * @param weights the address of tokens x k floats
   * @param tokens the rows that the memory holds
   * @param k the experts that each token gets
   * @return the description
   */
  public static DeviceRouting of(long ids, long weights, int tokens, int k) {
    checkAddress("ids", ids, Integer.BYTES);
    checkAddress("weights", weights, Float.BYTES);
    checkRange("tokens", tokens, 0, Integer.MAX_VALUE);
    checkRange("k", k, 1, GateSpec.MAX_EXPERTS);
    return new DeviceRouting(ids, weights, 0, tokens, k);
  }

  /**
   * Also asks for every expert's score.
   *
   * @param scores the address of tokens x experts floats
   * @return the new description
   */
  public DeviceRouting withScores(long scores) {
    checkAddress("scores", scores, Float.BYTES);
    return new DeviceRouting(ids, weights, scores, tokens, k);
  }

  /** {@return the address of the experts} */
  public long ids() {
    return ids;
  }

  /** {@return the address of the weights} */
  public long weights() {
    return weights;
  }

  /** {@return the address of the scores, or 0 if they are not wanted} */
  public long scores() {
    return scores;
  }

  /** {@return the rows} */
  public int tokens() {
    return tokens;
  }

  /** {@return the experts that each token gets} */
  public int k() {
    return k;
  }
}
