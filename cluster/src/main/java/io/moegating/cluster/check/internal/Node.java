package io.moegating.cluster.check.internal;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What ibstat and the GPU matrix say of one node; either may be missing. */
record Node(String name, List<AdapterPort> ports, @Nullable GpuMatrix matrix) {
  /** Whether the two can be parts of one node's description. */
  boolean complements(Node other) {
    return (ports.isEmpty() || other.ports.isEmpty()) && (matrix == null || other.matrix == null);
  }

  boolean isWhole() {
    return !ports.isEmpty() && matrix != null;
  }

  Node with(Node other) {
    return new Node(
        name, ports.isEmpty() ? other.ports : ports, matrix == null ? other.matrix : matrix);
  }

  Node named(String newName) {
    return new Node(newName, ports, matrix);
  }
}
