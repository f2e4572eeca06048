package io.moegating.cluster.plan;

/**
 * The predicted seconds of one layer that has experts, on its slowest chip. The parts do not
 * overlap.
 *
 * @param layer its number in the model
 * @param gate choosing the experts
 * @param dispatch sending the tokens to them
 * @param experts running them
 * @param combine bringing the results back
 * @param other attention, shared experts and the router's logits
 */
public record LayerTime(
    int layer, double gate, double dispatch, double experts, double combine, double other) {
  /** All the parts. */
  public double total() {
    return gate + dispatch + experts + combine + other;
  }
}
