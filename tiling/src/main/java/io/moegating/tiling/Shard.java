package io.moegating.tiling;

/**
 * One core's rectangle of the logits.
 *
 * @param tokenStart its first token
 * @param tokens how many tokens it has
 * @param expertStart its first expert
 * @param experts how many experts it has
 */
public record Shard(int tokenStart, int tokens, int expertStart, int experts) {}
