package io.moegating.cluster.check.internal;

/** So many nodes of so many GPUs. */
record Shape(int nodes, int gpusPerNode) {
  int ranks() {
    return Math.multiplyExact(nodes, gpusPerNode);
  }

  @Override
  public String toString() {
    return Words.count(nodes, "node") + " of " + Words.count(gpusPerNode, "GPU");
  }
}
