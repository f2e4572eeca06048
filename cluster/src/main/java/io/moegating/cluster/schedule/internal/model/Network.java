package io.moegating.cluster.schedule.internal.model;

import io.moegating.cluster.fabric.Topology;
import io.moegating.cluster.fabric.Topology.Kind;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * A topology as the solvers see it, under the same numbers. Time is counted in whole picoseconds,
 * so that sends which meet end to end compare as equal.
 */
public final class Network {
  public static final double PICOS_PER_MICRO = 1e6;
  private static final double PICOS_PER_SECOND = 1e12;

  /** Keeps a duration that is whole but for rounding from being taken up to the next picosecond. */
  private static final double ROUNDING = 1e-3;

  /** One direction of a connection. */
  public record Wire(int from, int to, double picosPerByte, long latency) {
    /** How long a chunk occupies the link. */
    public long duration(double bytes) {
      return Math.max(1, (long) Math.ceil(bytes * picosPerByte - ROUNDING));
    }
  }

  private record Role(boolean isSwitch, boolean canCopy, boolean canWait) {}

  private final int devices;
  private final Role[] roles;
  private final Wire[] links;
  private final int[][] leaving;
  private final int[][] entering;

  private Network(int devices, Role[] roles, Wire[] links, int[][] leaving, int[][] entering) {
    this.devices = devices;
    this.roles = roles;
    this.links = links;
    this.leaving = leaving;
    this.entering = entering;
  }

  public static Network of(Topology topology, IntPredicate copies, IntPredicate queues) {
    Role[] roles = new Role[topology.nodes().size()];
    for (int node = 0; node < roles.length; node++) {
      Kind kind = topology.nodes().get(node).kind();
      roles[node] =
          kind.isSwitch()
              ? new Role(true, copies.test(node), queues.test(node))
              : new Role(false, true, true);
    }
    return new Network(
        topology.devices(),
        roles,
        topology.links().stream().map(Network::wire).toArray(Wire[]::new),
        IntStream.range(0, roles.length).mapToObj(topology::linksFrom).toArray(int[][]::new),
        IntStream.range(0, roles.length).mapToObj(topology::linksTo).toArray(int[][]::new));
  }

  private static Wire wire(Topology.Link link) {
    return new Wire(
        link.from(),
        link.to(),
        PICOS_PER_SECOND / link.bytesPerSecond(),
        Math.round(link.latencySeconds() * PICOS_PER_SECOND));
  }

  public int devices() {
    return devices;
  }

  public int nodes() {
    return roles.length;
  }

  public int links() {
    return links.length;
  }

  public Wire link(int link) {
    return links[link];
  }

  public int[] leaving(int node) {
    return leaving[node];
  }

  public int[] entering(int node) {
    return entering[node];
  }

  /** The other nodes, devices and relays, keep what they receive. */
  public boolean isSwitch(int node) {
    return roles[node].isSwitch();
  }

  /** Whether a chunk may wait at a node. */
  public boolean canWait(int node) {
    return roles[node].canWait();
  }

  /** Whether a chunk that came to a node once may leave it more than once. */
  public boolean canCopy(int node) {
    return roles[node].canCopy();
  }

  /**
   * The least time from the start of a send on {@code link} to the start of the next hop. A device
   * waits for the whole chunk. A switch cuts through, and waits only so as not to run dry.
   */
  public long lag(int link, long duration, long nextDuration) {
    Wire wire = links[link];
    return wire.latency() + (isSwitch(wire.to()) ? Math.max(0, duration - nextDuration) : duration);
  }

  /** Every link turned round, under its old number. */
  public Network reversed() {
    Wire[] turned =
        Arrays.stream(links)
            .map(wire -> new Wire(wire.to(), wire.from(), wire.picosPerByte(), wire.latency()))
            .toArray(Wire[]::new);
    return new Network(devices, roles, turned, entering, leaving);
  }
}
