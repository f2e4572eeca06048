package io.moegating.tiling.internal;

/**
 * What a kernel is to compute, for any number of tokens. The library has checked the values. The
 * enums are in the order of native/include/moe/descriptor.h.
 *
 * @param groups 1 when the group rule is not at work
 */
public record Workload(
    int experts,
    int k,
    Input input,
    Score score,
    boolean hasBias,
    boolean wantsScores,
    int groups,
    int groupsKept,
    boolean ratesByTopTwo,
    Renormalize renormalize,
    float epsilon,
    float scale) {

  /** The type of the logits. */
  public enum Input {
    FLOAT32,
    FLOAT16,
    BFLOAT16
  }

  /** The score function. */
  public enum Score {
    SOFTMAX,
    SIGMOID,
    SQRTSOFTPLUS
  }

  /** What the chosen scores are divided by. */
  public enum Renormalize {
    NO,
    ADD_EPSILON,
    MAX_EPSILON
  }

  public int logitBytes() {
    return input == Input.FLOAT32 ? Float.BYTES : Short.BYTES;
  }

  /** The bytes read and written for one token. */
  public long bytesPerToken() {
    return (long) experts * (logitBytes() + (wantsScores ? Float.BYTES : 0)) + resultBytes();
  }

  /** The bytes of one token's ids and weights. */
  public long resultBytes() {
    return (long) k * (Integer.BYTES + Float.BYTES);
  }

  public boolean isGrouped() {
    return groups > 1;
  }

  public int groupSize() {
    return experts / groups;
  }

  /** A row may be cut only at multiples of this. */
  public int cutUnit() {
    return isGrouped() ? groupSize() : 1;
  }

  /** Whether the keys are the logits themselves, so that choosing needs no scores. */
  public boolean ranksLogits() {
    return !hasBias && !(isGrouped() && ratesByTopTwo);
  }

  /** Whether renormalising cancels softmax's sum, so that the weights are made from its terms. */
  public boolean sumCancels() {
    return score == Score.SOFTMAX && ranksLogits() && renormalize != Renormalize.NO && epsilon == 0;
  }

  /** Whether softmax's sum over the whole row is needed. */
  public boolean needsRowSum() {
    return score == Score.SOFTMAX && (wantsScores || !sumCancels());
  }
}
