package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Topology.Link;
import java.util.List;
import java.util.Optional;

/**
 * What the {@link FlowModel} predicts for some traffic.
 *
 * @param seconds the overhead, the latency, and the busiest cable's time; under hashing, the median
 * @param tailSeconds the time that one hashing in a hundred exceeds; without hashing, the same
 * @param lineRateSeconds the busiest cable's mean load at its line rate, with no constant applied
 * @param overheadSeconds the part of the time that is the call's overhead
 * @param latencySeconds the part that is the latency of links
 * @param flows the pairs of different devices with something to send
 * @param bytes what they send in all
 * @param trials the hashings drawn; 0 if nothing is random or loads were taken to be normal
 * @param bottleneck the link that decides the time; empty if nothing is sent
 * @param advice how to send messages of this size
 * @param damage what the failures did; empty if there are none
 */
public record Cost(
    double seconds,
    double tailSeconds,
    double lineRateSeconds,
    double overheadSeconds,
    double latencySeconds,
    long flows,
    double bytes,
    int trials,
    Optional<Bottleneck> bottleneck,
    Advice advice,
    Optional<Damage> damage) {

  /**
   * The link that works longest.
   *
   * @param link which one; under hashing, the likeliest
   * @param bytes what its busiest cable carries
   */
  public record Bottleneck(Link link, double bytes) {}

  /**
   * The effect of failures.
   *
   * @param failed the names of the failed nodes and links
   * @param intactSeconds the time if nothing had failed
   * @param reroutedFlows the flows that had to move; under hashing, their expected number
   * @param reroutedBytes the bytes that had to move
   * @param lostDevices the failed devices, which take no part
   * @param replacedCubes the cubes of a torus that optical switches replaced by spares
   * @param reconfiguredCircuits the optical links that were connected afresh for them
   */
  public record Damage(
      List<String> failed,
      double intactSeconds,
      long reroutedFlows,
      double reroutedBytes,
      int lostDevices,
      int replacedCubes,
      int reconfiguredCircuits) {}

  Cost with(Damage damage) {
    return new Cost(
        seconds,
        tailSeconds,
        lineRateSeconds,
        overheadSeconds,
        latencySeconds,
        flows,
        bytes,
        trials,
        bottleneck,
        advice,
        Optional.of(damage));
  }
}
