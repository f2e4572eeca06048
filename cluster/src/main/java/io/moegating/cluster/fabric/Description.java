package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Topology.Link;
import io.moegating.cluster.fabric.Topology.Node;
import io.moegating.cluster.fabric.Topology.SpinePorts;
import io.moegating.cluster.internal.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * The figures by which a topology is judged.
 *
 * @param servers its islands, and its devices that are in none; in a torus, its chips
 * @param switches how many there are, those in islands included
 * @param cables how many there are, each counted once for both directions
 * @param hops the lengths of paths
 * @param bisection the narrowest cut found between two halves
 * @param tiers the switches outside islands, from the devices upward
 * @param oversubscription that of the tiers multiplied: what traffic through the top meets
 * @param torus the shape, if it is a torus
 * @param notes what a designer should look at, in words
 */
public record Description(
    int servers,
    int switches,
    long cables,
    Hops hops,
    Bisection bisection,
    List<Tier> tiers,
    double oversubscription,
    Optional<Shape> torus,
    List<String> notes) {
  /** The customary limit of oversubscription. Anything past it gets a warning. */
  private static final double CUSTOMARY_LIMIT = 3;

  private static final double ROUNDING = 1e-9;

  /**
   * The shape of a torus.
   *
   * @param sides the chips along each axis of a pod
   * @param wraps whether the last chip along an axis is joined to the first
   * @param pods how many such grids there are
   */
  public record Shape(List<Integer> sides, boolean wraps, int pods) {}

  /** Works out the figures. */
  public static Description of(Topology topology) {
    List<Tier> tiers = new ArrayList<>(Tier.of(topology));
    double overall = 1;
    for (Tier tier : tiers) {
      overall = Math.max(1, overall * tier.oversubscription().orElse(1));
    }
    List<String> notes = new ArrayList<>();
    SpinePorts ports = topology.design().spinePorts();
    if (ports != null) {
      tiers.set(1, checkSpines(topology, tiers.get(1), ports, notes));
    }
    warnOfOversubscription(tiers, overall, notes);
    Hops hops = Hops.of(topology);
    if (!hops.isConnected()) {
      notes.add("some devices have no path to others");
    }
    Optional<Shape> shape =
        Optional.ofNullable(topology.design().torus())
            .map(torus -> new Shape(torus.sides(), torus.wraps(), torus.pods()));
    return new Description(
        shape.isPresent() ? topology.devices() : servers(topology),
        (int) topology.nodes().stream().filter(node -> node.kind().isSwitch()).count(),
        topology.links().stream().filter(topology::standsForBothWays).mapToLong(Link::cables).sum(),
        hops,
        Bisection.of(topology),
        List.copyOf(tiers),
        overall,
        shape,
        List.copyOf(notes));
  }

  /** Whether a ratio is past the customary limit of 3:1 by more than rounding. */
  public static boolean isPastLimit(double oversubscription) {
    return oversubscription > CUSTOMARY_LIMIT + ROUNDING;
  }

  private static int servers(Topology topology) {
    List<Integer> islands =
        topology.nodes().subList(0, topology.devices()).stream().map(Node::island).toList();
    long alone = islands.stream().filter(island -> island == Topology.NO_ISLAND).count();
    return (int) (alone + islands.stream().filter(island -> island >= 0).distinct().count());
  }

  /** Compares the leaves' uplinks with the stated ports, and gives the spines their own uplinks. */
  private static Tier checkSpines(
      Topology topology, Tier spines, SpinePorts ports, List<String> notes) {
    long used = spines.cablesBelow() / spines.switches().size();
    Link uplink = topology.links().get(topology.linksTo(spines.switches().get(0))[0]);
    double rate = uplink.bytesPerSecond() / uplink.cables();
    double portRate = ports.bytesPerSecond() == 0 ? rate : ports.bytesPerSecond();
    if (ports.down() > 0 && used > ports.down()) {
      notes.add("the leaves need " + used + " ports of each spine, which has " + ports.down());
    }
    if (Math.abs(rate / portRate - 1) > ROUNDING) {
      notes.add(
          "the leaves' uplinks of %s do not match the spines' ports of %s"
              .formatted(Units.formatBits(rate), Units.formatBits(portRate)));
    }
    return spines.withUp(ports.up() * portRate);
  }

  private static void warnOfOversubscription(List<Tier> tiers, double overall, List<String> notes) {
    int before = notes.size();
    for (Tier tier : tiers) {
      double ratio = tier.oversubscription().orElse(1);
      if (isPastLimit(ratio)) {
        notes.add(pastLimit("the " + tier.name() + " tier is", ratio));
      }
    }
    if (notes.size() == before && isPastLimit(overall)) {
      notes.add(pastLimit("the tiers together are", overall));
    }
  }

  private static String pastLimit(String subject, double ratio) {
    String number = String.format(Locale.ROOT, "%.3f", ratio).replaceFirst("\\.?0+$", "");
    return subject + " oversubscribed " + number + ":1, past the customary 3:1";
  }
}
