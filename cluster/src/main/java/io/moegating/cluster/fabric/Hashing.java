package io.moegating.cluster.fabric;

import java.util.SplittableRandom;

/**
 * How flows choose between equal paths.
 *
 * @param isOn whether each takes one path at random; if not, it is spread over them all
 * @param queuePairs the equal parts of a flow, each hashed on its own
 * @param trials the most random hashings to draw
 * @param seed of those draws
 */
record Hashing(boolean isOn, int queuePairs, int trials, long seed) {
  /** The same draws whichever thread takes the receiver. */
  SplittableRandom randomFor(int receiver) {
    return new SplittableRandom(seed * Topology.MAX_NODES + receiver);
  }
}
