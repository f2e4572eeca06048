package io.moegating.tiling.internal;

import io.moegating.tiling.Hardware;

/** Everything that a plan depends on, except the number of tokens. */
public record Problem(Hardware hardware, Footprint footprint, Workload workload) {
  public Problem(Hardware hardware, Workload workload) {
    this(hardware, Footprint.of(hardware.kind()), workload);
  }
}
