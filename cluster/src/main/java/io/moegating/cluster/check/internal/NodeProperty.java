package io.moegating.cluster.check.internal;

import io.moegating.cluster.check.NodeReport;
import io.moegating.cluster.check.NodeReport.Port;
import io.moegating.cluster.check.NodeReport.Role;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;

/** What nodes are compared by. GUIDs and addresses always differ, and are left out. */
public enum NodeProperty {
  RAILS("usable rails", true),
  RAIL_PORTS("rail ports", false),
  RAIL_MODEL("rail adapter model", false),
  RAIL_FIRMWARE("rail firmware", false),
  OTHER_PORTS("other ports", false),
  GPUS("GPUs", true),
  GPU_LINKS("links between GPUs", true),
  NIC_PLACES("GPUs nearest to each NIC", false);

  final String title;

  /** Whether a difference slows a collective down, and so is a finding. */
  final boolean mustAgree;

  NodeProperty(String title, boolean mustAgree) {
    this.title = title;
    this.mustAgree = mustAgree;
  }

  /** Empty if the node's files do not show it. */
  public String of(NodeReport node) {
    List<Port> rails = node.ports().stream().filter(port -> port.role() != Role.OTHER).toList();
    boolean hasPorts = !node.ports().isEmpty();
    return switch (this) {
      case RAILS -> hasPorts ? tally(rails.stream().filter(Port::up).toList()) : "";
      case RAIL_PORTS -> distinct(rails, Port::name);
      case RAIL_MODEL -> distinct(rails, Port::model);
      case RAIL_FIRMWARE -> distinct(rails, Port::firmware);
      case OTHER_PORTS -> hasPorts ? tally(node.ports(Role.OTHER)) : "";
      case GPUS -> Objects.toString(node.gpus(), "");
      case GPU_LINKS -> Objects.toString(node.gpuLinks(), "");
      case NIC_PLACES -> Words.join(node.nics().stream().map(NodeProperty::place).toList(), ", ");
    };
  }

  /** Such as "3x400G InfiniBand + 1x200G InfiniBand". */
  public static String tally(List<Port> ports) {
    Map<String, Integer> counts = new TreeMap<>(Words.NATURAL_ORDER.reversed());
    for (Port port : ports) {
      String kind = "x" + Words.figure(port.gbps()) + "G " + port.linkLayer();
      counts.merge(port.up() ? kind : " down", 1, Integer::sum);
    }
    List<String> kinds =
        counts.entrySet().stream().map(kind -> kind.getValue() + kind.getKey()).toList();
    return kinds.isEmpty() ? "none" : Words.join(kinds, " + ");
  }

  private static String distinct(List<Port> ports, Function<Port, String> value) {
    return Words.join(
        ports.stream().map(value).distinct().sorted(Words.NATURAL_ORDER).toList(), ", ");
  }

  private static String place(NodeReport.Nic nic) {
    String gpus = nic.gpus().isEmpty() ? "" : " to GPU " + Words.join(nic.gpus(), "/");
    return nic.name() + " " + nic.link() + gpus;
  }
}
