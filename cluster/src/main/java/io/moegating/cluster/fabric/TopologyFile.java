package io.moegating.cluster.fabric;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.moegating.cluster.fabric.Topology.Forwarding;
import io.moegating.cluster.fabric.Topology.Kind;
import io.moegating.cluster.fabric.Topology.Link;
import io.moegating.cluster.fabric.Topology.Node;
import io.moegating.cluster.internal.Units;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.Json;
import io.moegating.formats.internal.JsonFields;
import io.moegating.formats.internal.OutputFile;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** A topology as JSON: lists of nodes and of links. */
final class TopologyFile {
  private static final int VERSION = 1;

  private final Path file;
  private final Map<String, Integer> numbers = new HashMap<>();

  private TopologyFile(Path file) {
    this.file = file;
  }

  static Topology read(Path file) throws FileException {
    try {
      return new TopologyFile(file).topology(Json.read(file));
    } catch (IllegalArgumentException e) {
      throw new FileException(file, String.valueOf(e.getMessage()));
    }
  }

  private Topology topology(JsonNode root) throws FileException {
    JsonFields fields = new JsonFields(file, without(root, "nodes", "links"));
    fields.checkVersion(VERSION);
    String name = fields.text("name").orElse(String.valueOf(file.getFileName()));
    Forwarding forwarding = fields.choice("forwarding", Forwarding.class).orElse(Forwarding.ALL);
    for (String list : List.of("nodes", "links")) {
      if (!root.path(list).isArray()) {
        throw new FileException(file, "a topology needs a list named " + list);
      }
      fields.text(list); // so that it is named among the keys
    }
    fields.finish();

    List<Node> nodes = new ArrayList<>();
    for (JsonNode node : root.path("nodes")) {
      nodes.add(node(node));
    }
    Topology.Builder builder = builder(name, nodes).forwarding(forwarding);
    for (JsonNode link : root.path("links")) {
      addLink(builder, link);
    }
    return builder.build();
  }

  /** A bare name is a device. */
  private Node node(JsonNode json) throws FileException {
    if (json.isTextual()) {
      return new Node(json.textValue(), Kind.DEVICE, Topology.NO_ISLAND);
    }
    JsonFields fields = new JsonFields(file, json);
    String name = required(fields, "name");
    Kind kind = fields.choice("kind", Kind.class).orElse(Kind.DEVICE);
    long island = fields.whole("island", Topology.MAX_NODES).orElse((long) Topology.NO_ISLAND);
    fields.finish();
    return new Node(name, kind, (int) island);
  }

  private Topology.Builder builder(String name, List<Node> nodes) throws FileException {
    nodes.sort(Comparator.comparing(node -> node.kind() != Kind.DEVICE));
    long devices = nodes.stream().filter(node -> node.kind() == Kind.DEVICE).count();
    Topology.Builder builder = Topology.builder(name, (int) devices);
    for (int number = 0; number < nodes.size(); number++) {
      Node node = nodes.get(number);
      if (numbers.put(node.name(), number) != null) {
        throw new FileException(file, "two nodes are named '" + node.name() + "'");
      }
      if (node.kind() == Kind.RELAY) {
        builder.addRelay(node.name());
      } else if (node.kind().isSwitch()) {
        builder.addSwitch(node.name(), node.kind() == Kind.COPYING_SWITCH);
      }
      builder.name(number, node.name()).island(number, node.island());
    }
    return builder;
  }

  private void addLink(Topology.Builder builder, JsonNode json) throws FileException {
    JsonFields fields = new JsonFields(file, without(json, "one_way"));
    String from = required(fields, "from");
    String to = required(fields, "to");
    String rate = required(fields, "rate");
    double latency = Units.parseSeconds(fields.text("latency").orElse("0"));
    int cables = fields.whole("cables", Topology.MAX_NODES).orElse(1L).intValue();
    fields.text("one_way"); // so that it is named among the keys
    fields.finish();
    JsonNode oneWay = json.path("one_way");
    if (json.hasNonNull("one_way") && !oneWay.isBoolean()) {
      throw new FileException(file, "one_way must be true or false, without quotes");
    }
    double total = Units.parseRate(rate) * cables;
    builder.link(new Link(number(from), number(to), total, latency, cables));
    if (!oneWay.booleanValue()) {
      builder.link(new Link(number(to), number(from), total, latency, cables));
    }
  }

  private int number(String name) throws FileException {
    Integer number = numbers.get(name);
    if (number == null) {
      throw new FileException(file, "a link names '" + name + "', which is not among the nodes");
    }
    return number;
  }

  private static String required(JsonFields fields, String key) throws FileException {
    Optional<String> text = fields.text(key);
    if (text.isEmpty()) {
      fields.noteMissing(key);
    }
    return text.orElse("");
  }

  /** Leaves out the keys whose types {@link JsonFields} does not read. */
  private static JsonNode without(JsonNode json, String... keys) {
    if (!(json instanceof ObjectNode object)) {
      return json;
    }
    ObjectNode copy = Json.object().setAll(object);
    return copy.remove(List.of(keys));
  }

  static void write(Topology topology, Path file) throws FileException {
    ObjectNode root = Json.object().put("version", VERSION).put("name", topology.name());
    root.put("forwarding", topology.forwarding().name().toLowerCase(Locale.ROOT));
    ArrayNode nodes = root.putArray("nodes");
    for (Node node : topology.nodes()) {
      ObjectNode json = nodes.addObject().put("name", node.name());
      json.put("kind", node.kind().name().toLowerCase(Locale.ROOT));
      if (node.island() != Topology.NO_ISLAND) {
        json.put("island", node.island());
      }
    }
    ArrayNode links = root.putArray("links");
    for (Link link : topology.links()) {
      boolean bothWays = hasEqualReturn(topology, link);
      if (!bothWays || link.from() < link.to()) {
        links.add(json(topology, link, bothWays));
      }
    }
    String text = Json.pretty(root);
    if (text.getBytes(StandardCharsets.UTF_8).length > Json.MAX_BYTES) {
      throw new FileException(file, "it would be over the limit of 16 MiB for JSON");
    }
    OutputFile.writeText(file, text);
  }

  private static boolean hasEqualReturn(Topology topology, Link link) {
    Link back =
        new Link(
            link.to(), link.from(), link.bytesPerSecond(), link.latencySeconds(), link.cables());
    return topology.findLink(link.to(), link.from()).stream()
        .anyMatch(index -> topology.links().get(index).equals(back));
  }

  private static ObjectNode json(Topology topology, Link link, boolean bothWays) {
    ObjectNode json = Json.object();
    json.put("from", topology.nodes().get(link.from()).name());
    json.put("to", topology.nodes().get(link.to()).name());
    json.put("rate", shifted(link.bytesPerSecond() / link.cables(), -9) + "GB/s");
    json.put("latency", shifted(link.latencySeconds(), 6) + "us");
    if (link.cables() > 1) {
      json.put("cables", link.cables());
    }
    return bothWays ? json : json.put("one_way", true);
  }

  private static String shifted(double value, int powerOfTen) {
    return BigDecimal.valueOf(value)
        .scaleByPowerOfTen(powerOfTen)
        .stripTrailingZeros()
        .toPlainString();
  }
}
