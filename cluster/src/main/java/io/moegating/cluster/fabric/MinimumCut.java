package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Topology.Link;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;

/** The narrowest cut between some devices and the others, by Dinic's maximum flow. */
final class MinimumCut {
  private static final int SENDERS = 0;
  private static final int RECEIVERS = 1;
  private static final int NONE = -1;

  /** Bytes a second that count as nothing, being far below any link and above rounding. */
  private static final double FULL = 1e-2;

  /** The senders are one vertex, the receivers another, and each other node has its own. */
  private final IntUnaryOperator vertexOf;

  // Arc 2i is link i, and arc 2i + 1 undoes it. A vertex's arcs form a linked list.
  private final int[] firstArc;
  private final int[] nextArc;
  private final int[] head;
  private final double[] room;
  private final int[] level;

  MinimumCut(Topology topology, IntPredicate isSender) {
    int devices = topology.devices();
    vertexOf =
        node -> node >= devices ? node - devices + 2 : isSender.test(node) ? SENDERS : RECEIVERS;
    firstArc = new int[topology.nodes().size() - devices + 2];
    level = new int[firstArc.length];
    Arrays.fill(firstArc, NONE);
    nextArc = new int[2 * topology.links().size()];
    head = new int[nextArc.length];
    room = new double[nextArc.length];
    for (int index = 0; index < topology.links().size(); index++) {
      Link link = topology.links().get(index);
      int from = vertexOf.applyAsInt(link.from());
      int to = vertexOf.applyAsInt(link.to());
      addArc(2 * index, from, to, link.bytesPerSecond());
      addArc(2 * index + 1, to, from, 0);
    }
  }

  private void addArc(int arc, int from, int to, double capacity) {
    head[arc] = to;
    room[arc] = capacity;
    nextArc[arc] = firstArc[from];
    firstArc[from] = arc;
  }

  /** The nodes that the senders can still reach once no more can flow. */
  IntPredicate sendersSide() {
    while (findLevels()) {
      fillShortestPaths();
    }
    return node -> level[vertexOf.applyAsInt(node)] != NONE;
  }

  private boolean findLevels() {
    Arrays.fill(level, NONE);
    int[] queue = new int[level.length];
    int queued = 0;
    queue[queued++] = SENDERS;
    level[SENDERS] = 0;
    for (int position = 0; position < queued; position++) {
      int vertex = queue[position];
      for (int arc = firstArc[vertex]; arc != NONE; arc = nextArc[arc]) {
        if (room[arc] > FULL && level[head[arc]] == NONE) {
          level[head[arc]] = level[vertex] + 1;
          queue[queued++] = head[arc];
        }
      }
    }
    return level[RECEIVERS] != NONE;
  }

  private void fillShortestPaths() {
    int[] untried = firstArc.clone();
    int[] path = new int[level.length];
    int length = 0;
    while (length > 0 || untried[SENDERS] != NONE) {
      int vertex = length == 0 ? SENDERS : head[path[length - 1]];
      int arc = untried[vertex];
      if (vertex == RECEIVERS) {
        fill(Arrays.copyOf(path, length));
        length = 0;
      } else if (arc == NONE) {
        level[vertex] = NONE; // a dead end
        length--;
      } else if (room[arc] > FULL && level[head[arc]] == level[vertex] + 1) {
        path[length++] = arc;
      } else {
        untried[vertex] = nextArc[arc];
      }
    }
  }

  private void fill(int[] path) {
    double flow = Arrays.stream(path).mapToDouble(arc -> room[arc]).min().orElseThrow();
    for (int arc : path) {
      room[arc] -= flow;
      room[arc ^ 1] += flow;
    }
  }
}
