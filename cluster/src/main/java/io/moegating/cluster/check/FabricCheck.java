package io.moegating.cluster.check;

import io.moegating.cluster.check.internal.Checker;
import io.moegating.cluster.check.internal.Request;
import io.moegating.cluster.fabric.Collective;
import io.moegating.formats.FileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Checks a real cluster's network, from the outputs of nccl-tests, hccl_test, ibstat and {@code
 * nvidia-smi topo -m}. It only reads files. Bandwidths are in GB/s, and rates of ports in Gb/s.
 *
 * <pre>{@code
 * CheckReport report =
 *     new FabricCheck().read(Path.of("examples/two-nodes")).target(ALLTOALL, 76.54).run();
 * }</pre>
 *
 * <p>A setter refuses a value out of range with an {@link IllegalArgumentException}. A check is not
 * for several threads at once.
 */
public final class FabricCheck {
  private static final int MAX_NODES = 100_000;
  private static final int MAX_PER_NODE = 10_000;
  private static final double MIN_RATE = 1e-3;
  private static final double MAX_RATE = 1e6;

  private final List<Request.Source> sources = new ArrayList<>();
  private final List<Request.Source> reference = new ArrayList<>();
  private final Map<Collective, Double> targets = new LinkedHashMap<>();
  private final List<Request.Figure> measured = new ArrayList<>();
  private @Nullable Integer nodes;
  private @Nullable Integer gpusPerNode;
  private Request.@Nullable Rails rails;
  private boolean inAlgbw;

  /** Starts a check with nothing in it. */
  public FabricCheck() {}

  /** Adds a file, a node's folder, or a folder of nodes' folders. */
  public FabricCheck read(Path fileOrFolder) {
    sources.add(new Request.Source(Objects.requireNonNull(fileOrFolder), null));
    return this;
  }

  /** Adds a log and names its collective, which most logs do not and the check never guesses. */
  public FabricCheck read(Collective collective, Path log) {
    sources.add(named(collective, log));
    return this;
  }

  /** Adds a file or folder of the cluster to compare with. */
  public FabricCheck reference(Path fileOrFolder) {
    reference.add(new Request.Source(Objects.requireNonNull(fileOrFolder), null));
    return this;
  }

  /** Adds a log of the cluster to compare with, and names its collective. */
  public FabricCheck reference(Collective collective, Path log) {
    reference.add(named(collective, log));
    return this;
  }

  /** Sets the number of nodes, in place of what the files show. */
  public FabricCheck nodes(int count) {
    nodes = checkCount("nodes", count, MAX_NODES);
    return this;
  }

  /** Sets the GPUs of a node, in place of what the files show. */
  public FabricCheck gpusPerNode(int count) {
    gpusPerNode = checkCount("GPUs per node", count, MAX_PER_NODE);
    return this;
  }

  /** Sets the rails that a node should have. The ceilings follow these, whatever ibstat shows. */
  public FabricCheck rails(int count, double gbps) {
    rails =
        new Request.Rails(
            checkCount("rails", count, MAX_PER_NODE), checkRate("a rail's rate", gbps, "Gb/s"));
    return this;
  }

  /** Adds the bus bandwidth that a collective on the whole cluster should reach; one for each. */
  public FabricCheck target(Collective collective, double bandwidth) {
    checkRate("a target", bandwidth, "GB/s");
    if (targets.putIfAbsent(Objects.requireNonNull(collective), bandwidth) != null) {
      throw new IllegalArgumentException(Request.name(collective) + " has two targets");
    }
    return this;
  }

  /** Adds a bus bandwidth that was measured on the whole cluster, with large messages. */
  public FabricCheck measured(Collective collective, double bandwidth) {
    checkRate("a measurement", bandwidth, "GB/s");
    measured.add(new Request.Figure(Objects.requireNonNull(collective), bandwidth));
    return this;
  }

  /** Takes every figure of {@link #target} and {@link #measured} as algorithm bandwidth. */
  public FabricCheck inAlgorithmBandwidth() {
    inAlgbw = true;
    return this;
  }

  /**
   * Reads the files and judges them.
   *
   * @throws FileException if a file is unreadable, damaged, from none of the tools, or not of the
   *     collective that it was given as
   * @throws IllegalArgumentException if there is nothing to check, or nothing to judge a target by
   */
  public CheckReport run() throws FileException {
    return Checker.check(
        new Request(sources, reference, nodes, gpusPerNode, rails, targets, measured, inAlgbw));
  }

  private static Request.Source named(Collective collective, Path log) {
    return new Request.Source(Objects.requireNonNull(log), Objects.requireNonNull(collective));
  }

  private static int checkCount(String what, int count, int most) {
    if (count < 1 || count > most) {
      throw new IllegalArgumentException(what + " must be from 1 to " + most + ", not " + count);
    }
    return count;
  }

  private static double checkRate(String what, double rate, String unit) {
    if (!(rate >= MIN_RATE && rate <= MAX_RATE)) {
      throw new IllegalArgumentException(
          what + " must be from 0.001 to 1000000 " + unit + ", not " + rate);
    }
    return rate;
  }
}
