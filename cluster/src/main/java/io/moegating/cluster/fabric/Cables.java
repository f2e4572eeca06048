package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Topology.Link;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * The working cables of a topology, one way each, as flat arrays for the inner loops. They are
 * numbered by their sending node.
 */
final class Cables {
  private static final int MAX_CABLES = 2 * Topology.MAX_LINKS;

  final Topology topology;
  final int nodes;
  final int count;

  /** The cables that leave node n run from {@code firstOut[n]} up to {@code firstOut[n + 1]}. */
  final int[] firstOut;

  final int[] link;
  final int[] to;
  final double[] rate;
  final double[] latency;
  final boolean[] isInside;

  /** For each node, the nodes that send to it from its own island, and from elsewhere. */
  final int[][] insideSenders;

  final int[][] outsideSenders;

  Cables(Topology topology, BitSet deadLinks) {
    this.topology = topology;
    nodes = topology.nodes().size();
    long all = topology.links().stream().mapToLong(Link::cables).sum();
    if (all > MAX_CABLES) {
      throw new IllegalArgumentException(
          "the topology is over the limit of " + MAX_CABLES + " cables, counting each way");
    }
    firstOut = new int[nodes + 1];
    insideSenders = new int[nodes][];
    outsideSenders = new int[nodes][];
    IntStream.Builder links = IntStream.builder();
    for (int node = 0; node < nodes; node++) {
      firstOut[node + 1] = firstOut[node];
      for (int index : topology.linksFrom(node)) {
        int working = deadLinks.get(index) ? 0 : topology.links().get(index).cables();
        IntStream.range(0, working).forEach(unused -> links.add(index));
        firstOut[node + 1] += working;
      }
      insideSenders[node] = senders(node, deadLinks, true);
      outsideSenders[node] = senders(node, deadLinks, false);
    }

    link = links.build().toArray();
    count = link.length;
    to = new int[count];
    rate = new double[count];
    latency = new double[count];
    isInside = new boolean[count];
    for (int cable = 0; cable < count; cable++) {
      Link whole = topology.links().get(link[cable]);
      to[cable] = whole.to();
      rate[cable] = whole.bytesPerSecond() / whole.cables();
      latency[cable] = whole.latencySeconds();
      isInside[cable] = topology.isInsideIsland(whole);
    }
  }

  private int[] senders(int node, BitSet deadLinks, boolean inside) {
    return IntStream.of(topology.linksTo(node))
        .filter(index -> !deadLinks.get(index))
        .mapToObj(topology.links()::get)
        .filter(each -> topology.isInsideIsland(each) == inside)
        .mapToInt(Link::from)
        .toArray();
  }
}
