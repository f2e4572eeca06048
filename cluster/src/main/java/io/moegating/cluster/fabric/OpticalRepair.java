package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Topology.Link;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What optical switches can do for a torus. It is made of cubes of 4x4x4 chips, wired inside by
 * copper, whose faces meet through the switches. A spare cube can so take any cube's place, and
 * that mends whatever had failed in it or at its faces.
 *
 * @param remaining the failures for which no spare was left
 * @param cubes how many were replaced
 * @param circuits the optical links that were connected afresh
 */
record OpticalRepair(Failures remaining, int cubes, int circuits) {
  /** Failed chips come first, and then whichever cube mends the most links. */
  static OpticalRepair of(Topology topology, Failures failures, int spares) {
    Torus torus = topology.design().torus();
    if (torus == null || !torus.isOfCubes()) {
      throw new IllegalArgumentException(
          "optical switches need a torus that wraps round, with three sides that are multiples of 4");
    }
    List<Integer> nodes = new ArrayList<>(failures.nodes().stream().boxed().toList());
    List<Link> links = new ArrayList<>(failures.loneLinks());
    Set<Integer> replaced = new HashSet<>();
    while (replaced.size() < spares) {
      Map<Integer, Long> harm = harmByCube(topology, torus, nodes, links);
      if (harm.isEmpty()) {
        break;
      }
      int cube = harm.keySet().stream().max(Comparator.comparing(harm::get)).orElseThrow();
      replaced.add(cube);
      nodes.removeIf(node -> node < topology.devices() && torus.cubeOf(node) == cube);
      links.removeIf(link -> cubesAt(topology, torus, link).contains(cube));
    }

    Failures remaining = new Failures(topology);
    nodes.forEach(remaining::failNode);
    links.forEach(link -> remaining.failLink(link.from(), link.to()));
    long circuits =
        topology.links().stream()
            .filter(link -> link.from() < link.to() && topology.isInsideIsland(link))
            .filter(link -> torus.isOptical(link.from(), link.to()))
            .filter(link -> cubesAt(topology, torus, link).stream().anyMatch(replaced::contains))
            .count();
    return new OpticalRepair(remaining, replaced.size(), (int) circuits);
  }

  private static Map<Integer, Long> harmByCube(
      Topology topology, Torus torus, List<Integer> nodes, List<Link> links) {
    Map<Integer, Long> harm = new TreeMap<>();
    for (int node : nodes) {
      if (node < topology.devices()) {
        harm.merge(torus.cubeOf(node), (long) Topology.MAX_LINKS, Long::sum);
      }
    }
    for (Link link : links) {
      cubesAt(topology, torus, link).forEach(cube -> harm.merge(cube, 1L, Long::sum));
    }
    return harm;
  }

  private static List<Integer> cubesAt(Topology topology, Torus torus, Link link) {
    return List.of(link.from(), link.to()).stream()
        .filter(node -> node < topology.devices())
        .map(torus::cubeOf)
        .distinct()
        .toList();
  }
}
