package io.moegating.cluster.schedule.internal.bound;

import io.moegating.cluster.schedule.internal.model.Network;
import io.moegating.cluster.schedule.internal.model.Network.Wire;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Sets of nodes whose borders are likely to be bottlenecks. Any set gives a valid bound. */
final class Cuts {
  private static final int MOST_NODES_FOR_ALL_SETS = 10;
  private static final int MOST_SPEEDS = 8;
  private static final int MOST_HALVINGS = 32;

  private Cuts() {}

  static Collection<BitSet> of(Network network) {
    Set<BitSet> sets = new LinkedHashSet<>();
    if (network.nodes() <= MOST_NODES_FOR_ALL_SETS) {
      for (long mask = 1; mask < (1L << network.nodes()) - 1; mask++) {
        sets.add(BitSet.valueOf(new long[] {mask}));
      }
      return sets;
    }
    partitions(network).forEach(sets::addAll);
    sets.addAll(halves(network));
    for (BitSet set : List.copyOf(sets)) {
      BitSet rest = (BitSet) set.clone();
      rest.flip(0, network.nodes());
      sets.add(rest);
    }
    return sets;
  }

  /** Single nodes; what links above some speed hold together; and what lies under each tier. */
  static List<Collection<BitSet>> partitions(Network network) {
    List<Collection<BitSet>> partitions = new ArrayList<>();
    partitions.add(components(network, wire -> false));
    IntStream.range(0, network.links())
        .mapToDouble(link -> network.link(link).picosPerByte())
        .distinct()
        .sorted()
        .limit(MOST_SPEEDS)
        .forEach(pace -> partitions.add(components(network, wire -> wire.picosPerByte() <= pace)));
    int[] tiers = hopsFrom(network, IntStream.range(0, network.devices()).toArray());
    Arrays.stream(tiers)
        .distinct()
        .forEach(
            top ->
                partitions.add(
                    components(
                        network, wire -> tiers[wire.from()] <= top && tiers[wire.to()] <= top)));
    return partitions;
  }

  /** The nodes nearer to one end of a link than to the other, which halves a torus. */
  private static List<BitSet> halves(Network network) {
    List<BitSet> halves = new ArrayList<>();
    Map<Integer, int[]> hops = new HashMap<>();
    for (int node = 0; node < network.nodes() && halves.size() < MOST_HALVINGS; node++) {
      int[] fromHere = hopsFrom(network, node);
      int[] leaving = network.leaving(node);
      for (int i = 0; i < leaving.length && halves.size() < MOST_HALVINGS; i++) {
        int[] fromThere =
            hops.computeIfAbsent(network.link(leaving[i]).to(), end -> hopsFrom(network, end));
        BitSet half = new BitSet();
        IntStream.range(0, network.nodes())
            .filter(other -> fromThere[other] < fromHere[other])
            .forEach(half::set);
        halves.add(half);
      }
    }
    return halves;
  }

  private static Collection<BitSet> components(Network network, Predicate<Wire> joins) {
    int[] leaders = IntStream.range(0, network.nodes()).toArray();
    for (int link = 0; link < network.links(); link++) {
      Wire wire = network.link(link);
      if (joins.test(wire)) {
        leaders[leader(leaders, wire.from())] = leader(leaders, wire.to());
      }
    }
    Map<Integer, BitSet> components = new TreeMap<>();
    for (int node = 0; node < leaders.length; node++) {
      components.computeIfAbsent(leader(leaders, node), unused -> new BitSet()).set(node);
    }
    return components.values();
  }

  private static int leader(int[] leaders, int node) {
    int at = node;
    while (leaders[at] != at) {
      leaders[at] = leaders[leaders[at]];
      at = leaders[at];
    }
    return at;
  }

  private static int[] hopsFrom(Network network, int... sources) {
    int[] hops = new int[network.nodes()];
    Arrays.fill(hops, Integer.MAX_VALUE);
    Deque<Integer> open = new ArrayDeque<>();
    for (int source : sources) {
      hops[source] = 0;
      open.add(source);
    }
    while (!open.isEmpty()) {
      int node = open.remove();
      for (int link : network.leaving(node)) {
        int next = network.link(link).to();
        if (hops[next] == Integer.MAX_VALUE) {
          hops[next] = hops[node] + 1;
          open.add(next);
        }
      }
    }
    return hops;
  }

  static int[] linksInto(Network network, BitSet inside) {
    return inside.stream()
        .flatMap(node -> Arrays.stream(network.entering(node)))
        .filter(link -> !inside.get(network.link(link).from()))
        .toArray();
  }
}
