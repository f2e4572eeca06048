package io.moegating.cluster.check.internal;

import static io.moegating.cluster.check.Finding.Kind.BELOW_REFERENCE;
import static io.moegating.cluster.check.Finding.Kind.NODES_DIFFER;
import static io.moegating.cluster.check.Finding.Kind.NOT_CHECKED;

import io.moegating.cluster.check.CheckReport;
import io.moegating.cluster.check.CheckReport.Difference;
import io.moegating.cluster.check.CheckReport.Measurement;
import io.moegating.cluster.check.CheckReport.ReferenceDifference;
import io.moegating.cluster.check.NodeReport;
import io.moegating.cluster.check.NodeReport.Port;
import io.moegating.cluster.check.NodeReport.Role;
import io.moegating.cluster.fabric.Collective;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists how the nodes differ from each other, and the cluster from its reference. */
final class Comparison {
  private static final double REFERENCE_SHARE = 0.9;

  /** What one cluster is compared by. */
  record Side(
      CheckReport.Cluster cluster,
      List<NodeReport> nodes,
      List<Log> logs,
      List<Measurement> measurements) {}

  private Comparison() {}

  static List<Difference> betweenNodes(List<NodeReport> nodes, Remarks remarks) {
    List<Difference> differences = new ArrayList<>();
    for (NodeProperty property : NodeProperty.values()) {
      Map<String, List<String>> nodesByValue = nodesByValue(property, nodes);
      if (nodesByValue.size() > 1) {
        differences.add(new Difference(property.title, nodesByValue));
        if (property.mustAgree) {
          List<String> values =
              nodesByValue.entrySet().stream()
                  .map(entry -> entry.getKey() + " on " + Words.some(entry.getValue()))
                  .toList();
          remarks.find(
              NODES_DIFFER,
              "the nodes differ in " + property.title + ": " + Words.join(values, "; "));
        }
      }
    }
    return differences;
  }

  private static Map<String, List<String>> nodesByValue(
      NodeProperty property, List<NodeReport> nodes) {
    Map<String, List<String>> unsorted = new LinkedHashMap<>();
    for (NodeReport node : nodes) {
      String value = property.of(node);
      if (!value.isEmpty()) {
        unsorted.computeIfAbsent(value, key -> new ArrayList<>()).add(node.name());
      }
    }
    Map<String, List<String>> commonestFirst = new LinkedHashMap<>();
    unsorted.entrySet().stream()
        .sorted(Comparator.comparingInt(entry -> -entry.getValue().size()))
        .forEach(entry -> commonestFirst.put(entry.getKey(), List.copyOf(entry.getValue())));
    return commonestFirst;
  }

  static List<ReferenceDifference> withReference(Side here, Side reference, Remarks remarks) {
    Map<String, String> ours = properties(here);
    Map<String, String> theirs = properties(reference);
    List<ReferenceDifference> compared = new ArrayList<>();
    ours.forEach(
        (property, value) -> {
          String other = theirs.get(property);
          if (other != null) {
            compared.add(new ReferenceDifference(property, value, other));
          }
        });
    for (Collective collective : Collective.values()) {
      Measurement own = best(here, collective);
      Measurement other = best(reference, collective);
      if (own != null && other != null) {
        String property = Request.name(collective) + " busbw";
        compared.add(new ReferenceDifference(property, describe(own), describe(other)));
      }
    }
    here.measurements().forEach(own -> judge(own, reference.measurements(), remarks));
    findRailsLost(here.nodes(), reference.nodes(), remarks);
    List<ReferenceDifference> differences =
        compared.stream().filter(pair -> !pair.here().equals(pair.reference())).toList();
    if (compared.isEmpty()) {
      remarks.find(NOT_CHECKED, "the reference has nothing that can be compared with this cluster");
    } else if (differences.isEmpty()) {
      remarks.note("the reference", "the same in all that both clusters' files show");
    }
    return differences;
  }

  private static Map<String, String> properties(Side side) {
    Map<String, String> properties = new LinkedHashMap<>();
    properties.put("nodes", Objects.toString(side.cluster().nodes(), ""));
    for (NodeProperty property : NodeProperty.values()) {
      properties.put(
          property.title, Words.join(nodesByValue(property, side.nodes()).keySet(), " or "));
    }
    Double bandwidth = side.cluster().nodeBandwidth();
    properties.put("a node's rails", bandwidth == null ? "" : Words.figure(bandwidth) + " GB/s");
    properties.put("GPU model", ofLogs(side, run -> run.ranks.models().stream()));
    properties.put("NCCL version", ofLogs(side, run -> Stream.ofNullable(run.setup.version)));
    properties.put("NCCL network", ofLogs(side, run -> run.setup.networks.stream()));
    properties.put("SHARP plugin", ofLogs(side, run -> sharp(run.setup)));
    properties.values().removeIf(String::isEmpty);
    return properties;
  }

  private static Stream<String> sharp(NcclSetup setup) {
    if (setup.hasSharpPlugin()) {
      return Stream.of("loaded");
    }
    return setup.lacksSharp() ? Stream.of("missing") : Stream.empty();
  }

  private static String ofLogs(Side side, Function<Run, Stream<String>> values) {
    Set<String> all = new TreeSet<>(side.logs().stream().map(Log::run).flatMap(values).toList());
    return Words.join(all, " or ");
  }

  /** The fastest of those on the most ranks. */
  private static @Nullable Measurement best(Side side, Collective collective) {
    return side.measurements().stream()
        .filter(run -> run.collective() == collective && run.busbw() != null)
        .max(
            Comparator.<Measurement>comparingInt(run -> Objects.requireNonNullElse(run.ranks(), 0))
                .thenComparingDouble(Comparison::busbw))
        .orElse(null);
  }

  /** Sets a measurement against the reference's best that is like it. */
  private static void judge(Measurement own, List<Measurement> reference, Remarks remarks) {
    Collective collective = own.collective();
    List<Measurement> named =
        reference.stream().filter(run -> run.collective() == collective).toList();
    if (collective == null || named.isEmpty()) {
      return;
    }
    Measurement other =
        named.stream()
            .filter(run -> areAlike(own, run))
            .max(Comparator.comparingDouble(Comparison::busbw))
            .orElse(null);
    if (other == null) {
      remarks.note(own.source(), "not compared: the reference has no run on such ranks and sizes");
    } else if (busbw(own) < REFERENCE_SHARE * busbw(other)) {
      remarks.find(
          BELOW_REFERENCE,
          Words.format(
              "%s: %s at %s GB/s is %.1f%% of the reference's %s",
              own.source(),
              Request.name(collective),
              Words.figure(busbw(own)),
              100 * busbw(own) / busbw(other),
              Words.figure(busbw(other))));
    }
  }

  private static boolean areAlike(Measurement own, Measurement other) {
    return own.busbw() != null
        && other.busbw() != null
        && own.ranks() != null
        && Objects.equals(own.ranks(), other.ranks())
        && (own.nodes() == null || other.nodes() == null || own.nodes().equals(other.nodes()))
        && (BandwidthJudge.isLarge(own.bytes()) || Objects.equals(own.bytes(), other.bytes()));
  }

  /** Ports that are down on every node look like a design, until the reference has them up. */
  private static void findRailsLost(
      List<NodeReport> here, List<NodeReport> reference, Remarks remarks) {
    Set<String> rails = new HashSet<>();
    reference.forEach(node -> node.ports(Role.RAIL).forEach(port -> rails.add(identity(port))));
    double wanted = reference.stream().mapToDouble(NodeReport::bandwidth).max().orElse(0);
    for (NodeReport node : here) {
      List<String> lost =
          node.ports(Role.OTHER).stream()
              .filter(port -> !port.up() && rails.contains(identity(port)))
              .map(Port::name)
              .toList();
      if (!lost.isEmpty() && node.bandwidth() < wanted) {
        remarks.find(
            BELOW_REFERENCE,
            node.name() + ": down here, and a rail in the reference: " + Words.some(lost));
      }
    }
  }

  private static String identity(Port port) {
    return port.name() + " " + port.model() + " " + port.linkLayer();
  }

  private static double busbw(Measurement run) {
    return Objects.requireNonNull(run.busbw());
  }

  private static String describe(Measurement run) {
    Integer ranks = run.ranks();
    return Words.figure(busbw(run))
        + " GB/s"
        + (ranks == null ? "" : " on " + Words.count(ranks, "rank"));
  }
}
