package io.moegating.cluster.check.internal;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The cluster's nodes and GPUs, as far as they are given or the files show them. */
record Layout(@Nullable Integer nodes, @Nullable Integer gpusPerNode, Request given) {
  static Layout of(Request request, List<Node> described, List<Log> logs) {
    Shape listed =
        logs.stream()
            .map(Log::listedShape)
            .filter(Objects::nonNull)
            .max(Comparator.comparingInt(Shape::ranks))
            .orElse(null);
    int ranks = logs.stream().map(Log::ranks).filter(Objects::nonNull).reduce(0, Math::max);
    Integer nodes = request.nodes();
    Integer gpus = request.gpusPerNode();
    if (gpus == null) {
      gpus =
          described.stream()
              .map(Node::matrix)
              .filter(Objects::nonNull)
              .map(GpuMatrix::gpus)
              .max(Comparator.naturalOrder())
              .orElse(null);
    }
    if (gpus == null && listed != null) {
      gpus = listed.gpusPerNode();
    }
    if (gpus == null && nodes != null && ranks > 0 && ranks % nodes == 0) {
      gpus = ranks / nodes;
    }
    if (nodes == null) {
      int byRanks = gpus != null && ranks % gpus == 0 ? ranks / gpus : 0;
      int byList = listed != null && request.gpusPerNode() == null ? listed.nodes() : 0;
      int most = Math.max(countNodes(described), Math.max(byRanks, byList));
      nodes = most > 0 ? most : null;
    }
    return new Layout(nodes, gpus, request);
  }

  /** One node's files are a sample, and say nothing of how many there are. */
  private static int countNodes(List<Node> nodes) {
    long withPorts = nodes.stream().filter(node -> !node.ports().isEmpty()).count();
    long withMatrix = nodes.stream().filter(node -> node.matrix() != null).count();
    long count = Math.max(withPorts, withMatrix);
    return count > 1 ? (int) count : 0;
  }

  @Nullable Shape shape() {
    return nodes == null || gpusPerNode == null ? null : new Shape(nodes, gpusPerNode);
  }

  /** What was given beats a log's hosts, so that an NVLink domain can be given as one node. */
  @Nullable Shape of(Log log) {
    Shape whole = shape();
    Shape listed = log.listedShape();
    boolean isOpaque = log.collective() == null && log.ranks() == null;
    if (whole == null || isOpaque || !log.canHaveRunOn(whole)) {
      return listed;
    }
    if (listed != null) {
      return given.gpusPerNode() != null ? whole : listed;
    }
    return log.hintsAtRanks() || given.nodes() != null ? whole : null;
  }
}
