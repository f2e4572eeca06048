package io.moegating.cluster.fabric;

import io.moegating.formats.FileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A network: nodes joined by directed links. Nodes are numbered from 0, and the devices, which hold
 * the data, come first. There is at most one link from one node to another. It is immutable.
 */
public final class Topology {
  /** The most nodes of all kinds. */
  public static final int MAX_NODES = 1 << 18;

  /** The most directed links. */
  static final int MAX_LINKS = 1 << 21;

  /** The island of a node that is in none. */
  public static final int NO_ISLAND = -1;

  /** What a node can do with data. */
  public enum Kind {
    /** Starts with data, wants data, and can store, copy and reduce it. */
    DEVICE,
    /** Can store and copy like a device, but starts with nothing and wants nothing. */
    RELAY,
    /** Sends on what it receives, once. */
    SWITCH,
    /** May send what it receives over several links. */
    COPYING_SWITCH;

    /** Whether it is a switch of either kind. */
    public boolean isSwitch() {
      return this == SWITCH || this == COPYING_SWITCH;
    }
  }

  /**
   * Which devices pass on the flows of others while nothing has failed. It binds the flow model
   * only: a schedule may send through any device.
   */
  public enum Forwarding {
    /** All of them, as in a torus. */
    ALL,
    /** Those outside the receiver's island, so that a sender changes rail at home: NCCL's PXN. */
    PXN,
    /** None. */
    NONE
  }

  /**
   * A device, a relay or a switch.
   *
   * @param name unique in its topology
   * @param kind what it can do
   * @param island the NVLink or HCCS domain, or the torus, that it is in; or {@link #NO_ISLAND}
   */
  public record Node(String name, Kind kind, int island) {}

  /**
   * One direction of a connection.
   *
   * @param from the sending node
   * @param to the receiving node
   * @param bytesPerSecond the bandwidth of all its cables together
   * @param latencySeconds the delay, which does not occupy the link
   * @param cables how many equal cables it stands for; a hashed flow takes one of them
   */
  public record Link(int from, int to, double bytesPerSecond, double latencySeconds, int cables) {}

  private final String name;
  private final int devices;
  private final List<Node> nodes;
  private final List<Link> links;
  private final Forwarding forwarding;
  private final Design design;
  private final int[][] outgoing;
  private final int[][] incoming;
  private final Map<String, Integer> nodesByName = new HashMap<>();

  private Topology(Builder builder) {
    name = builder.name;
    devices = builder.devices;
    nodes = List.copyOf(builder.nodes);
    links = List.copyOf(builder.links.values());
    forwarding = builder.forwarding;
    design = new Design(builder.isParsed, builder.torus, builder.spinePorts);
    outgoing = linksBy(Link::from);
    incoming = linksBy(Link::to);
    for (int node = 0; node < nodes.size(); node++) {
      if (nodesByName.put(nodes.get(node).name(), node) != null) {
        throw new IllegalArgumentException("two nodes are named '" + nodes.get(node).name() + "'");
      }
    }
  }

  /**
   * Builds what a text in the grammar of {@code --topology} describes, such as {@code torus:4x4x4}.
   *
   * @throws IllegalArgumentException if it describes nothing; the message says why
   */
  public static Topology parse(String text) {
    return Grammar.build(text);
  }

  /** Reads a topology from a JSON file. */
  public static Topology read(Path file) throws FileException {
    return TopologyFile.read(file);
  }

  /** Writes the nodes and links as a JSON file, whole or not at all. */
  public void write(Path file) throws FileException {
    TopologyFile.write(this, file);
  }

  /**
   * Starts a topology whose nodes 0 to {@code devices - 1} are devices, named device0 and so on.
   */
  public static Builder builder(String name, int devices) {
    return new Builder(name, devices);
  }

  /**
   * A topology of the same design with at least some number of devices: this one if it has them,
   * and otherwise one with more servers, leaves or pods, or longer sides.
   *
   * @return empty if it was not parsed from a text, or its design cannot be that large
   */
  public Optional<Topology> grownTo(int least) {
    return least <= devices ? Optional.of(this) : Growth.of(this, least);
  }

  /** The text that it was parsed from, or the name that it was given. */
  public String name() {
    return name;
  }

  /** How many devices there are. They are the first nodes. */
  public int devices() {
    return devices;
  }

  /** Devices, then relays and switches. */
  public List<Node> nodes() {
    return nodes;
  }

  /** Every directed link. */
  public List<Link> links() {
    return links;
  }

  /** Which devices pass on flows. */
  public Forwarding forwarding() {
    return forwarding;
  }

  /** The positions in {@link #links} of the links that leave a node, in a new array. */
  public int[] linksFrom(int node) {
    return outgoing[node].clone();
  }

  /** The positions in {@link #links} of the links that reach a node, in a new array. */
  public int[] linksTo(int node) {
    return incoming[node].clone();
  }

  /** The position in {@link #links} of the link from one node to another, if there is one. */
  public OptionalInt findLink(int from, int to) {
    boolean fewerLeave = outgoing[from].length <= incoming[to].length;
    for (int index : fewerLeave ? outgoing[from] : incoming[to]) {
      if (links.get(index).from() == from && links.get(index).to() == to) {
        return OptionalInt.of(index);
      }
    }
    return OptionalInt.empty();
  }

  /** The number of the node with a name, if there is one. */
  OptionalInt findNode(String name) {
    Integer node = nodesByName.get(name);
    return node == null ? OptionalInt.empty() : OptionalInt.of(node);
  }

  /** Whether both ends of a link are in one island. */
  public boolean isInsideIsland(Link link) {
    int island = nodes.get(link.from()).island();
    return island != NO_ISLAND && island == nodes.get(link.to()).island();
  }

  /** A link by the names of its ends: {@code leaf0 -> spine3}. */
  public String nameOf(Link link) {
    return nodes.get(link.from()).name() + " -> " + nodes.get(link.to()).name();
  }

  @Override
  public String toString() {
    return name;
  }

  /** Whether it is the one of a pair of opposite links by which the pair is counted. */
  boolean standsForBothWays(Link link) {
    return link.from() < link.to() || findLink(link.to(), link.from()).isEmpty();
  }

  Design design() {
    return design;
  }

  private int[][] linksBy(ToIntFunction<Link> end) {
    int[] counts = new int[nodes.size()];
    links.forEach(link -> counts[end.applyAsInt(link)]++);
    int[][] lists = new int[nodes.size()][];
    for (int node = 0; node < lists.length; node++) {
      lists[node] = new int[counts[node]];
    }
    for (int index = links.size() - 1; index >= 0; index--) {
      int node = end.applyAsInt(links.get(index));
      lists[node][--counts[node]] = index;
    }
    return lists;
  }

  /** What the grammar knew, and the graph does not show. */
  record Design(boolean isParsed, @Nullable Torus torus, @Nullable SpinePorts spinePorts) {}

  /** The ports that each spine is said to have. A count or a rate of 0 was not stated. */
  record SpinePorts(int down, int up, double bytesPerSecond) {}

  /** Collects nodes and links. Every method refuses a bad value at once. */
  public static final class Builder {
    private static final double MAX_BYTES_PER_SECOND = 1e18;
    private static final double MAX_LATENCY_SECONDS = 3600;

    private final String name;
    private final int devices;
    private final List<Node> nodes = new ArrayList<>();
    private final Map<Long, Link> links = new LinkedHashMap<>();
    private Forwarding forwarding = Forwarding.ALL;
    private boolean isParsed;
    private @Nullable Torus torus;
    private @Nullable SpinePorts spinePorts;

    private Builder(String name, int devices) {
      if (devices < 1 || devices > MAX_NODES) {
        throw new IllegalArgumentException(
            "a topology has from 1 to " + MAX_NODES + " devices, not " + devices);
      }
      this.name = Objects.requireNonNull(name);
      this.devices = devices;
      for (int device = 0; device < devices; device++) {
        add("device" + device, Kind.DEVICE);
      }
    }

    /** Adds a switch, and returns its number. */
    public int addSwitch(String name, boolean copies) {
      return add(name, copies ? Kind.COPYING_SWITCH : Kind.SWITCH);
    }

    /** Adds a relay, and returns its number. */
    public int addRelay(String name) {
      return add(name, Kind.RELAY);
    }

    private int add(String name, Kind kind) {
      if (nodes.size() == MAX_NODES) {
        throw new IllegalArgumentException("it is over the limit of " + MAX_NODES + " nodes");
      }
      nodes.add(new Node(Objects.requireNonNull(name), kind, NO_ISLAND));
      return nodes.size() - 1;
    }

    /** Renames a node. */
    public Builder name(int node, String name) {
      Node old = node(node);
      nodes.set(node, new Node(Objects.requireNonNull(name), old.kind(), old.island()));
      return this;
    }

    /** Puts a node in an island. Flows between the devices of one island stay in it. */
    public Builder island(int node, int island) {
      if (island < NO_ISLAND) {
        throw new IllegalArgumentException("islands are numbered from 0, not " + island);
      }
      Node old = node(node);
      nodes.set(node, new Node(old.name(), old.kind(), island));
      return this;
    }

    /** Says which devices pass on flows. The default is all. */
    public Builder forwarding(Forwarding forwarding) {
      this.forwarding = Objects.requireNonNull(forwarding);
      return this;
    }

    /** Adds a cable that carries data both ways, at this bandwidth each way. */
    public Builder connect(int one, int other, double bytesPerSecond, double latencySeconds) {
      return link(one, other, bytesPerSecond, latencySeconds)
          .link(other, one, bytesPerSecond, latencySeconds);
    }

    /** Adds a cable that carries data one way. A second, equal one widens the same link. */
    public Builder link(int from, int to, double bytesPerSecond, double latencySeconds) {
      return link(new Link(from, to, bytesPerSecond, latencySeconds, 1));
    }

    Builder link(Link link) {
      check(link);
      // An odd multiplier keeps the keys distinct, and their hash codes too.
      long key = ((long) link.from() * MAX_NODES + link.to()) * 0x9E3779B97F4A7C15L;
      links.merge(key, link, this::widened);
      if (links.size() > MAX_LINKS) {
        throw new IllegalArgumentException("it is over the limit of " + MAX_LINKS + " links");
      }
      return this;
    }

    private void check(Link link) {
      node(link.from());
      node(link.to());
      if (link.from() == link.to()) {
        throw bad(link, "joins a node to itself");
      }
      if (!(link.bytesPerSecond() >= 1 && link.bytesPerSecond() <= MAX_BYTES_PER_SECOND)) {
        throw bad(link, "needs from 1 to 1e18 bytes a second, not " + link.bytesPerSecond());
      }
      if (!(link.latencySeconds() >= 0 && link.latencySeconds() <= MAX_LATENCY_SECONDS)) {
        throw bad(link, "needs a latency from 0 to an hour, not " + link.latencySeconds() + " s");
      }
    }

    private Link widened(Link old, Link more) {
      double ratio =
          (old.bytesPerSecond() / old.cables()) / (more.bytesPerSecond() / more.cables());
      if (Math.abs(ratio - 1) > 1e-9 || old.latencySeconds() != more.latencySeconds()) {
        throw bad(more, "is given twice, with different bandwidths or latencies");
      }
      if (old.cables() > Integer.MAX_VALUE - more.cables()) {
        throw bad(more, "is over the limit of " + Integer.MAX_VALUE + " cables");
      }
      return new Link(
          old.from(),
          old.to(),
          old.bytesPerSecond() + more.bytesPerSecond(),
          old.latencySeconds(),
          old.cables() + more.cables());
    }

    private IllegalArgumentException bad(Link link, String predicate) {
      return new IllegalArgumentException(
          "the link from %s to %s %s"
              .formatted(node(link.from()).name(), node(link.to()).name(), predicate));
    }

    private Node node(int node) {
      if (node < 0 || node >= nodes.size()) {
        throw new IllegalArgumentException(
            "there is no node " + node + "; they run from 0 to " + (nodes.size() - 1));
      }
      return nodes.get(node);
    }

    /** Notes that the name is the text that it was built from. */
    Builder parsed() {
      isParsed = true;
      return this;
    }

    Builder torus(Torus torus) {
      this.torus = torus;
      return this;
    }

    Builder spinePorts(SpinePorts spinePorts) {
      this.spinePorts = spinePorts;
      return this;
    }

    /** Makes the topology. It need not be connected. */
    public Topology build() {
      return new Topology(this);
    }
  }
}
