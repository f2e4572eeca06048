package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Topology.Link;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/**
 * The switches outside islands that are equally far from the devices. The rates are those of the
 * most oversubscribed one.
 *
 * @param name what their names start with, such as leaf
 * @param switches their numbers as nodes
 * @param cablesBelow the cables from the tier below, or from the devices
 * @param downBytesPerSecond what one can receive from below
 * @param upBytesPerSecond what it can send upward; 0 at the top
 */
public record Tier(
    String name,
    List<Integer> switches,
    long cablesBelow,
    double downBytesPerSecond,
    double upBytesPerSecond) {
  private static final int UNREACHED = -1;

  /** Down over up; empty at the top. */
  public OptionalDouble oversubscription() {
    return upBytesPerSecond == 0
        ? OptionalDouble.empty()
        : OptionalDouble.of(downBytesPerSecond / upBytesPerSecond);
  }

  /** From the devices upward. */
  static List<Tier> of(Topology topology) {
    int[] heights = new int[topology.nodes().size()];
    Arrays.fill(heights, UNREACHED);
    List<Integer> row = new ArrayList<>();
    for (int node = 0; node < heights.length; node++) {
      Topology.Node each = topology.nodes().get(node);
      if (!each.kind().isSwitch() || each.island() != Topology.NO_ISLAND) {
        heights[node] = 0;
        row.add(node);
      }
    }
    List<List<Integer>> rows = new ArrayList<>();
    for (row = above(topology, row, heights); !row.isEmpty(); row = above(topology, row, heights)) {
      rows.add(row);
    }
    return rows.stream().map(switches -> of(topology, switches, heights)).toList();
  }

  private static List<Integer> above(Topology topology, List<Integer> row, int[] heights) {
    List<Integer> above = new ArrayList<>();
    for (int node : row) {
      for (int index : topology.linksFrom(node)) {
        int next = topology.links().get(index).to();
        if (heights[next] == UNREACHED) {
          heights[next] = heights[node] + 1;
          above.add(next);
        }
      }
    }
    return above.stream().sorted().toList();
  }

  private static Tier of(Topology topology, List<Integer> switches, int[] heights) {
    List<Tier> each = switches.stream().map(node -> ofOne(topology, node, heights)).toList();
    Tier worst =
        each.stream()
            .max(Comparator.comparingDouble(one -> one.oversubscription().orElse(0)))
            .orElseThrow();
    long cables = each.stream().mapToLong(Tier::cablesBelow).sum();
    return new Tier(worst.name, switches, cables, worst.downBytesPerSecond, worst.upBytesPerSecond);
  }

  private static Tier ofOne(Topology topology, int node, int[] heights) {
    List<Link> below =
        IntStream.of(topology.linksTo(node))
            .mapToObj(topology.links()::get)
            .filter(link -> heights[link.from()] == heights[node] - 1)
            .toList();
    double up =
        IntStream.of(topology.linksFrom(node))
            .mapToObj(topology.links()::get)
            .filter(link -> heights[link.to()] > heights[node])
            .mapToDouble(Link::bytesPerSecond)
            .sum();
    String name = topology.nodes().get(node).name().split("[-_ .]?\\d", 2)[0];
    return new Tier(
        name.isEmpty() ? "switch" : name,
        List.of(node),
        below.stream().mapToLong(Link::cables).sum(),
        below.stream().mapToDouble(Link::bytesPerSecond).sum(),
        up);
  }

  Tier withUp(double bytesPerSecond) {
    return new Tier(name, switches, cablesBelow, downBytesPerSecond, bytesPerSecond);
  }
}
