package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Topology.Link;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * The narrowest cut found between two halves of the devices. The best halves are hard to find in
 * general, so all are tried only for a few devices. Otherwise the halves are the first and the last
 * servers, and those along each axis of a torus.
 *
 * @param bytesPerSecond what can cross it one way
 * @param cables the cables that cross it that way
 * @param smallerSide the devices there: under half if an odd number of servers or pods is parted
 */
public record Bisection(double bytesPerSecond, long cables, int smallerSide) {
  private static final int MOST_TO_TRY_ALL = 12;

  static Bisection of(Topology topology) {
    if (topology.devices() == 1) {
      return new Bisection(0, 0, 0);
    }
    return halves(topology).stream()
        .flatMap(half -> List.of(half, half.negate()).stream())
        .map(half -> cut(topology, half))
        .min(Comparator.comparingDouble(Bisection::bytesPerSecond))
        .orElseThrow();
  }

  private static List<IntPredicate> halves(Topology topology) {
    int devices = topology.devices();
    List<IntPredicate> halves = new ArrayList<>();
    int middle = middle(topology);
    halves.add(device -> device < middle);
    Torus torus = topology.design().torus();
    if (torus != null) {
      IntStream.range(0, torus.sides().size())
          .filter(axis -> torus.sides().get(axis) > 1)
          .forEach(
              axis ->
                  halves.add(chip -> torus.coordinate(chip, axis) < torus.sides().get(axis) / 2));
    } else if (devices <= MOST_TO_TRY_ALL) {
      IntStream.range(0, 1 << (devices - 1))
          .filter(set -> Math.abs(2 * Integer.bitCount(set) - devices) <= 1)
          .forEach(set -> halves.add(device -> (set >> device & 1) == 1));
    }
    return halves;
  }

  /** Half of the devices, less those that would split one island of several. */
  private static int middle(Topology topology) {
    int middle = topology.devices() / 2;
    int island = topology.nodes().get(middle).island();
    int start = middle;
    while (island != Topology.NO_ISLAND
        && start > 0
        && topology.nodes().get(start - 1).island() == island) {
      start--;
    }
    return 2 * start >= middle && start > 0 ? start : middle;
  }

  private static Bisection cut(Topology topology, IntPredicate isSender) {
    IntPredicate isBehind = new MinimumCut(topology, isSender).sendersSide();
    double rate = 0;
    long cables = 0;
    for (Link link : topology.links()) {
      if (isBehind.test(link.from()) && !isBehind.test(link.to())) {
        rate += link.bytesPerSecond();
        cables += link.cables();
      }
    }
    int senders = (int) IntStream.range(0, topology.devices()).filter(isSender).count();
    return new Bisection(rate, cables, Math.min(senders, topology.devices() - senders));
  }
}
