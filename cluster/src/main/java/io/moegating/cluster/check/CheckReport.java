package io.moegating.cluster.check;

import io.moegating.cluster.fabric.Collective;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link FabricCheck} found. Bandwidths are in GB/s, and null stands for what the input does
 * not tell.
 *
 * @param ceilings of each collective on the whole cluster; none on one node, or of unknown rails
 * @param differences between the nodes
 * @param notes what is worth knowing and no fault
 */
public record CheckReport(
    Cluster cluster,
    List<NodeReport> nodes,
    List<Ceiling> ceilings,
    List<Measurement> measurements,
    List<Target> targets,
    List<Difference> differences,
    List<ReferenceDifference> referenceDifferences,
    List<Finding> findings,
    List<String> notes) {

  /** Copies the lists. */
  public CheckReport {
    nodes = List.copyOf(nodes);
    ceilings = List.copyOf(ceilings);
    measurements = List.copyOf(measurements);
    targets = List.copyOf(targets);
    differences = List.copyOf(differences);
    referenceDifferences = List.copyOf(referenceDifferences);
    findings = List.copyOf(findings);
    notes = List.copyOf(notes);
  }

  /** Whether there is no finding. */
  public boolean isOk() {
    return findings.isEmpty();
  }

  /**
   * What the ceilings rest on.
   *
   * @param rails as given, or else those that are up on the slowest node
   * @param railGbps the full rate of one
   * @param nodeBandwidth what they carry together, one way
   */
  public record Cluster(
      @Nullable Integer nodes,
      @Nullable Integer gpusPerNode,
      @Nullable Integer rails,
      @Nullable Double railGbps,
      @Nullable Double nodeBandwidth) {}

  /**
   * The most that the rails allow one algorithm, at line rate: a bound and no forecast.
   *
   * @param algorithm "ring", "tree", "sharp", "hierarchical" or "any"
   */
  public record Ceiling(Collective collective, String algorithm, double busbw, double algbw) {}

  /**
   * A run, by its largest message out of place, or a figure that was given.
   *
   * @param source the log, or "given"; a second one from there has " #2" after it
   * @param tool "nccl-tests" or "hccl_test"; null for a figure that was given
   * @param collective null if it was not named, and then its figures are not judged
   * @param bytes the largest message
   * @param latencyMicros the time of the smallest message, if that has at most 64 KiB
   */
  public record Measurement(
      String source,
      @Nullable String tool,
      @Nullable Collective collective,
      @Nullable Integer ranks,
      @Nullable Integer nodes,
      @Nullable Long bytes,
      @Nullable Double busbw,
      @Nullable Double algbw,
      @Nullable Double latencyMicros,
      @Nullable Ceiling ceiling) {

    /** The share of its ceiling that it reached. */
    public @Nullable Double utilisation() {
      return busbw == null || ceiling == null || ceiling.busbw() == 0
          ? null
          : busbw / ceiling.busbw();
    }
  }

  /**
   * A target, against its ceiling and the measurements.
   *
   * @param reachable whether it is within the ceiling; without one, true if it was met
   * @param railsNeeded the fewest rails on each node that reach it at line rate
   * @param measured the best bus bandwidth measured on the whole cluster
   */
  public record Target(
      Collective collective,
      double busbw,
      @Nullable Double algbw,
      @Nullable Ceiling ceiling,
      @Nullable Boolean reachable,
      @Nullable Long railsNeeded,
      @Nullable Double measured) {

    /** Whether a measurement reaches it. */
    public @Nullable Boolean met() {
      return measured == null ? null : measured >= busbw;
    }
  }

  /**
   * A property in which the nodes differ.
   *
   * @param nodesByValue the commonest value first
   */
  public record Difference(String property, Map<String, List<String>> nodesByValue) {
    /** Copies the map, in its order. */
    public Difference {
      nodesByValue = Collections.unmodifiableMap(new LinkedHashMap<>(nodesByValue));
    }
  }

  /** A property in which this cluster differs from the reference. */
  public record ReferenceDifference(String property, String here, String reference) {}
}
