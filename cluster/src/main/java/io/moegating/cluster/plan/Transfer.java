package io.moegating.cluster.plan;

import io.moegating.cluster.fabric.Cost;

/** The time of some traffic: the part that is fixed, and the part that grows with its bytes. */
record Transfer(double fixedSeconds, double wireSeconds) {
  static final Transfer NONE = new Transfer(0, 0);

  static Transfer of(Cost cost) {
    double fixed = cost.overheadSeconds() + cost.latencySeconds();
    return new Transfer(fixed, cost.seconds() - fixed);
  }

  /** The time of one of some equal parts of it. */
  double seconds(int parts) {
    return fixedSeconds + wireSeconds / parts;
  }
}
