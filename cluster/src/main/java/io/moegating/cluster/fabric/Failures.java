package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Topology.Link;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The nodes and links of a topology that have failed. A link fails in both directions. */
final class Failures {
  private static final Pattern SOME = Pattern.compile("(links|spines)=(\\d{1,9})");
  private static final Pattern BETWEEN_ENDS = Pattern.compile("\\s*(->|-|:)\\s*");
  private static final Pattern TWO_NUMBERS = Pattern.compile("\\d+\\s*-\\s*\\d+");
  private static final Pattern KIND_AND_NUMBER = Pattern.compile("([a-z]+)[:=](\\d+)");

  private final Topology topology;
  private final BitSet nodes = new BitSet();
  private final BitSet links = new BitSet();

  Failures(Topology topology) {
    this.topology = topology;
  }

  /** Each name is a node, a link as its two ends, or a number of links or spines to draw. */
  static Failures parse(Topology topology, List<String> names, long seed) {
    Failures failures = new Failures(topology);
    Random random = new Random(seed);
    for (String name : names) {
      failures.add(name.strip(), random);
    }
    return failures;
  }

  private void add(String name, Random random) {
    Matcher some = SOME.matcher(name);
    OptionalInt node = node(name);
    if (some.matches()) {
      draw(some.group(1), Integer.parseInt(some.group(2)), random);
    } else if (node.isPresent()) {
      failNode(node.getAsInt());
    } else if (TWO_NUMBERS.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "cannot fail '%s', which may be a link or a range: write link:%s, or list each device"
              .formatted(name, name));
    } else {
      addLink(name);
    }
  }

  /** Names may hold hyphens themselves, so every place to part the two ends is tried. */
  private void addLink(String name) {
    String ends = name.replaceFirst("^link[:=]", "");
    for (Matcher between = BETWEEN_ENDS.matcher(ends); between.find(); ) {
      OptionalInt one = node(ends.substring(0, between.start()));
      OptionalInt other = node(ends.substring(between.end()));
      if (one.isPresent() && other.isPresent()) {
        if (!failLink(one.getAsInt(), other.getAsInt())) {
          throw new IllegalArgumentException("cannot fail '" + name + "': no link joins the two");
        }
        return;
      }
    }
    throw new IllegalArgumentException(
        "cannot fail '" + name + "': give " + examples() + ", links=N or spines=N");
  }

  private String examples() {
    String node = "a node such as " + topology.nodes().get(topology.nodes().size() - 1).name();
    return topology.links().stream()
        .max((one, other) -> Integer.compare(one.to(), other.to()))
        .map(link -> node + ", a link such as " + topology.nameOf(link).replace(" -> ", "-"))
        .orElse(node);
  }

  /** By its name, by that name as in spine:3, or by a device's number. */
  private OptionalInt node(String name) {
    OptionalInt named = topology.findNode(name);
    if (named.isPresent()) {
      return named;
    }
    if (name.matches("\\d{1,9}") && Integer.parseInt(name) < topology.devices()) {
      return OptionalInt.of(Integer.parseInt(name));
    }
    Matcher parts = KIND_AND_NUMBER.matcher(name);
    return parts.matches() ? topology.findNode(parts.group(1) + parts.group(2)) : named;
  }

  private void draw(String kind, int count, Random random) {
    boolean spines = kind.equals("spines");
    List<Integer> working = new ArrayList<>(spines ? workingSpines() : workingTrunks());
    if (count > working.size()) {
      throw new IllegalArgumentException(
          "cannot fail " + count + " " + kind + ": there are " + working.size() + " to draw from");
    }
    Collections.shuffle(working, random);
    for (int drawn : working.subList(0, count)) {
      if (spines) {
        failNode(drawn);
      } else {
        failLink(topology.links().get(drawn).from(), topology.links().get(drawn).to());
      }
    }
  }

  private List<Integer> workingSpines() {
    return IntStream.range(topology.devices(), topology.nodes().size())
        .filter(node -> !nodes.get(node) && topology.nodes().get(node).name().startsWith("spine"))
        .boxed()
        .toList();
  }

  /** Links between two switches or two devices. A device's only port has no way round. */
  private List<Integer> workingTrunks() {
    return IntStream.range(0, topology.links().size())
        .filter(index -> !links.get(index) && isTrunk(topology.links().get(index)))
        .boxed()
        .toList();
  }

  private boolean isTrunk(Link link) {
    return (link.from() < topology.devices()) == (link.to() < topology.devices())
        && topology.standsForBothWays(link);
  }

  void failNode(int node) {
    nodes.set(node);
    IntStream.of(topology.linksFrom(node)).forEach(links::set);
    IntStream.of(topology.linksTo(node)).forEach(links::set);
  }

  /** Returns whether there is such a link. */
  boolean failLink(int one, int other) {
    OptionalInt there = topology.findLink(one, other);
    OptionalInt back = topology.findLink(other, one);
    there.ifPresent(links::set);
    back.ifPresent(links::set);
    return there.isPresent() || back.isPresent();
  }

  BitSet nodes() {
    return (BitSet) nodes.clone();
  }

  /** The directed links that are down, those of failed nodes among them. */
  BitSet links() {
    return (BitSet) links.clone();
  }

  /** One direction of each link that failed by itself. */
  List<Link> loneLinks() {
    return links.stream()
        .mapToObj(topology.links()::get)
        .filter(link -> !nodes.get(link.from()) && !nodes.get(link.to()))
        .filter(topology::standsForBothWays)
        .toList();
  }

  List<String> names() {
    List<String> names = new ArrayList<>();
    nodes.stream().forEach(node -> names.add(topology.nodes().get(node).name()));
    loneLinks().forEach(link -> names.add(topology.nameOf(link).replace(" -> ", "-")));
    return List.copyOf(names);
  }
}
