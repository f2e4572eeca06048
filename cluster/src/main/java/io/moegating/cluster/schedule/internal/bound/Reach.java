package io.moegating.cluster.schedule.internal.bound;

import io.moegating.cluster.schedule.internal.model.Network;
import io.moegating.cluster.schedule.internal.model.Network.Wire;
import java.util.Arrays;
import java.util.Comparator;
import java.util.PriorityQueue;

/**
 * How soon a chunk from one device can be anywhere on an idle network. On the reversed network it
 * gives what remains, after a link, to get to that device.
 *
 * @param starts when it can start on each link
 * @param arrivals when it can have reached each node, whole
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Reach(long[] starts, long[] arrivals) {
  /** Later than any schedule, and safe to add a few times. */
  public static final long NEVER = Long.MAX_VALUE / 8;

  /** A switch can use the first byte before the last has come, so a search must keep both. */
  private record Visit(int node, long usable, long whole) {}

  public static Reach from(Network network, int source, double bytes) {
    long[] starts = new long[network.links()];
    long[] arrivals = new long[network.nodes()];
    Arrays.fill(starts, NEVER);
    Arrays.fill(arrivals, NEVER);
    PriorityQueue<Visit> open = new PriorityQueue<>(Comparator.comparingLong(Visit::usable));
    open.add(new Visit(source, 0, 0));
    while (!open.isEmpty()) {
      Visit visit = open.remove();
      if (visit.whole() >= arrivals[visit.node()]) {
        continue;
      }
      arrivals[visit.node()] = visit.whole();
      for (int link : network.leaving(visit.node())) {
        Wire wire = network.link(link);
        long duration = wire.duration(bytes);
        long start = Math.max(visit.usable(), visit.whole() - duration);
        if (start < starts[link]) {
          starts[link] = start;
          long firstByte = start + wire.latency();
          long lastByte = firstByte + duration;
          open.add(
              new Visit(wire.to(), network.isSwitch(wire.to()) ? firstByte : lastByte, lastByte));
        }
      }
    }
    return new Reach(starts, arrivals);
  }
}
