package io.moegating.analysis.routes;

/**
 * A side whose weights do not follow from its own logits by the model's rules.
 *
 * @param side A or B
 * @param tokens those that were tried
 * @param against how many of them have such weights
 */
public record StrayWeights(String side, int tokens, int against) {}
