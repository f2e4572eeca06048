package io.moegating.cluster.plan;

/**
 * The bytes that a chip holds.
 *
 * @param experts the weights in its slots
 * @param otherWeights the rest of its stage's layers, which every chip of the stage has whole
 * @param buffers the tokens that it receives, and their results
 * @param cache keys and values; 0 if no context was given
 * @param usable nine tenths of its memory, the rest being left to the runtime
 */
public record Memory(
    double experts, double otherWeights, double buffers, double cache, double usable) {
  /** All that it holds. */
  public double total() {
    return experts + otherWeights + buffers + cache;
  }

  /** Whether there is room for it. */
  public boolean fits() {
    return total() <= usable;
  }
}
