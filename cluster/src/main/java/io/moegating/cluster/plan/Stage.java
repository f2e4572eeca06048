package io.moegating.cluster.plan;

/**
 * Some layers on a run of chips.
 *
 * @param firstLayer the first layer's number
 * @param layers how many there are
 * @param firstChip the first chip's number
 * @param chips how many there are
 * @param seconds the predicted time of one batch, with its handing on
 * @param memory that of its fullest chip
 */
public record Stage(
    int firstLayer, int layers, int firstChip, int chips, double seconds, Memory memory) {}
