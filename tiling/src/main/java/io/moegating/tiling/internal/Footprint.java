package io.moegating.tiling.internal;

import io.moegating.tiling.DeviceKind;
import io.moegating.tiling.Strategy;
import org.jspecify.annotations.Nullable;

/** All that the planner knows about a kernel. No method may allocate. */
public interface Footprint {
  static Footprint of(DeviceKind kind) {
    return switch (kind) {
      case CPU -> CpuFootprint.INSTANCE;
      case GPU -> CudaFootprint.INSTANCE;
      case ASCEND -> AscendFootprint.INSTANCE;
    };
  }

  /** Why the kernel cannot run a workload by a strategy, or null if it can. */
  @Nullable String refusal(Workload workload, Strategy strategy);

  /** The widest tile of experts that the kernel can take, however large the scratch. */
  default int maxTileExperts(Workload workload) {
    return workload.experts();
  }

  /** Ungrouped rows are cut into tiles at multiples of this. */
  int expertAlignment();

  /** The most rows worth holding at once, for a tiling whose cut and tile width are set. */
  int maxTileTokens(Workload workload, Tiling tiling);

  /** Completes a tiling whose cut and tile are set. A larger tile never needs less scratch. */
  void layOut(Workload workload, Tiling tiling);

  /** Counts the busiest core's work. */
  void count(Workload workload, Tiling tiling, Work work);
}
