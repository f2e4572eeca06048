package io.moegating.cluster.check;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One node, as ibstat and {@code nvidia-smi topo -m} show it.
 *
 * @param name that of its folder, its file or its lines' label
 * @param gpus null without the GPU matrix
 * @param gpuLinks the links between its GPUs, such as "NV18"; null without the GPU matrix
 * @param ports empty without ibstat
 * @param nics the adapters in the GPU matrix
 * @param ncclIbHca the value of NCCL_IB_HCA that picks the healthy rails, or failing those the slow
 *     ones; null if no rail is up
 * @param nearestGpus a GPU for each of those rails, as near to it as any; empty if that is unknown
 */
public record NodeReport(
    String name,
    @Nullable Integer gpus,
    @Nullable String gpuLinks,
    List<Port> ports,
    List<Nic> nics,
    @Nullable String ncclIbHca,
    List<Integer> nearestGpus) {

  /** Copies the lists. */
  public NodeReport {
    ports = List.copyOf(ports);
    nics = List.copyOf(nics);
    nearestGpus = List.copyOf(nearestGpus);
  }

  /** What a port is to the collectives. */
  public enum Role {
    /** A rail at its full rate. */
    RAIL,
    /** A rail that is up, at a lower rate. */
    SLOW_RAIL,
    /** A rail that is down. */
    DOWN_RAIL,
    /** No rail: a port for storage or management, or one not in use. */
    OTHER
  }

  /**
   * A port in ibstat's output.
   *
   * @param name the adapter's, and after a colon the port's number if it has several
   * @param gbps 0 while it is down, whatever rate ibstat shows
   */
  public record Port(
      String name,
      Role role,
      boolean up,
      double gbps,
      String linkLayer,
      String state,
      String physicalState,
      String model,
      String firmware) {}

  /**
   * An adapter in the GPU matrix.
   *
   * @param link its shortest link to a GPU, such as "PIX"
   * @param gpus the GPUs at that distance; none if it is on another socket than all of them
   */
  public record Nic(String name, String link, List<Integer> gpus) {
    /** Copies the list. */
    public Nic {
      gpus = List.copyOf(gpus);
    }
  }

  /** The ports that have one role. */
  public List<Port> ports(Role role) {
    return ports.stream().filter(port -> port.role() == role).toList();
  }

  /** What its rails that are up can carry one way, in GB/s. */
  public double bandwidth() {
    return ports.stream().filter(port -> port.role() != Role.OTHER).mapToDouble(Port::gbps).sum()
        / Byte.SIZE;
  }
}
