package io.moegating.internal.quick;

/**
 * Finds the largest of some values. The usual insertion loop spends its time on mispredicted
 * branches. Here a floor rules most values out and the rest play in a tree, all without a branch on
 * a value.
 */
final class Tournament {
  private static final int LEAF_BITS = 16;
  private static final int LAST_LEAF = (1 << LEAF_BITS) - 1;

  /** Below every entry, yet near enough for a difference not to overflow. */
  private static final long NOBODY = Long.MIN_VALUE / 2;

  /** With shorter runs, a floor costs more than it saves. */
  private static final int LEAST_RUN = 12;

  /** Where the value in each leaf came from. */
  private final int[] positions;

  /**
   * Node n holds the winner of nodes 2n and 2n + 1, and the last half are the leaves. An entry is a
   * key above its inverted leaf, so that the lower leaf wins a tie.
   */
  private final long[] nodes;

  Tournament(int mostValues) {
    positions = new int[mostValues];
    nodes = new long[2 * mostValues];
  }

  /**
   * Fills {@code best} with the positions of the largest values, once they are cleaned as logits
   * are. Of equal ones, the lower first.
   */
  void chooseCleaned(float[] values, int[] best) {
    float floor = floor(values, best.length);
    if (floor == Float.NEGATIVE_INFINITY) {
      for (int leaf = 0; leaf < values.length; leaf++) {
        positions[leaf] = leaf;
        nodes[values.length + leaf] = entry(Keys.clean(values[leaf]), leaf);
      }
      play(values.length, best);
      return;
    }
    int leaves = admit(values, floor);
    for (int leaf = 0; leaf < leaves; leaf++) {
      nodes[leaves + leaf] = entry(Keys.clean(values[positions[leaf]]), leaf);
    }
    play(leaves, best);
  }

  /** The same among the first values, without cleaning: they are neither NaN nor -0. */
  void choose(float[] values, int count, int[] best) {
    for (int leaf = 0; leaf < count; leaf++) {
      positions[leaf] = leaf;
      nodes[count + leaf] = entry(values[leaf], leaf);
    }
    play(count, best);
  }

  /**
   * Each of k runs has a value that reaches the least of their maxima, so every winner does. The
   * runs cover half the values, since a closer floor would not repay its cost.
   */
  private static float floor(float[] values, int k) {
    int run = values.length / k / 2;
    if (run < LEAST_RUN) {
      return Float.NEGATIVE_INFINITY;
    }
    float floor = Float.MAX_VALUE;
    for (int i = 0; i < k; i++) {
      floor = Math.min(floor, Keys.largest(values, i * run, (i + 1) * run));
    }
    return floor;
  }

  /**
   * Gives a leaf to each value that reaches the floor, and perhaps to some NaNs, which then lose.
   */
  private int admit(float[] values, float floor) {
    float below = Math.nextDown(floor);
    int leaves = 0;
    for (int position = 0; position < values.length; position++) {
      positions[leaves] = position;
      leaves += Float.floatToRawIntBits(below - values[position]) >>> (Integer.SIZE - 1);
    }
    return leaves;
  }

  private static long entry(float value, int leaf) {
    return (long) Keys.of(value) << LEAF_BITS | (LAST_LEAF - leaf);
  }

  private void play(int leaves, int[] best) {
    for (int node = leaves - 1; node > 0; node--) {
      nodes[node] = larger(nodes[2 * node], nodes[2 * node + 1]);
    }
    long winner = nodes[1];
    for (int rank = 0; rank < best.length; rank++) {
      int leaf = LAST_LEAF - ((int) winner & LAST_LEAF);
      best[rank] = positions[leaf];
      winner = replayWithout(leaves + leaf);
    }
  }

  /** Returns the new winner. */
  private long replayWithout(int leafNode) {
    long winner = NOBODY;
    for (int node = leafNode; node > 1; node >>= 1) {
      nodes[node] = winner;
      winner = larger(winner, nodes[node ^ 1]);
    }
    return winner;
  }

  /** For longs, the JIT may turn Math.max into a branch. */
  private static long larger(long a, long b) {
    long lead = a - b;
    return a - (lead & (lead >> (Long.SIZE - 1)));
  }
}
