package io.moegating.tiling.internal;

import java.util.Locale;

/**
 * The gate's kernels in native/cuda. In all but the last, a team of some lanes routes a token and
 * holds its logits in registers, and the driver compiles the kernel for one shape and set of rules.
 * native/cuda/CMakeLists.txt has the same list.
 */
public enum CudaGateKernel {
  LANES_1(/* lanes= */ 1, /* mostSlots= */ 16, /* mostK= */ 4),
  LANES_8(/* lanes= */ 8, /* mostSlots= */ 32, /* mostK= */ 8),
  LANES_16(/* lanes= */ 16, /* mostSlots= */ 32, /* mostK= */ 16),
  LANES_32(/* lanes= */ 32, /* mostSlots= */ 32, /* mostK= */ 32),
  /** A block routes a token of any shape. */
  GENERAL(/* lanes= */ 0, /* mostSlots= */ 0, /* mostK= */ 0);

  static final int WARP = 32;

  private static final CudaGateKernel[] ALL = values();
  private static final int QUAD = 4;

  /** The warps of a multiprocessor that issue an instruction in the same cycle. */
  private static final double SCHEDULERS = 4;

  /**
   * What an instruction takes of its scheduler. About half are comparisons and the like, which
   * NVIDIA's programming guide gives half the rate of an addition.
   */
  private static final double ISSUE_CYCLES = 1.5;

  /** What a warp then waits, on average. It is a guess until bench/gpu-check has run on a card. */
  private static final double STALL_CYCLES = 3;

  final int lanes;
  private final int mostSlots;
  private final int mostK;

  CudaGateKernel(int lanes, int mostSlots, int mostK) {
    this.lanes = lanes;
    this.mostSlots = mostSlots;
    this.mostK = mostK;
  }

  public static CudaGateKernel of(Tiling tiling) {
    return ALL[tiling.kernel];
  }

  /**
   * The best for a multiprocessor with so many tokens. Fewer lanes take fewer instructions for a
   * token, and more lanes take fewer one after the other.
   */
  public static CudaGateKernel fastest(Workload workload, int tokens) {
    CudaGateKernel fastest = GENERAL;
    for (CudaGateKernel kernel : ALL) {
      if (kernel.fitsInRegisters(workload)
          && (fastest == GENERAL
              || kernel.cycles(workload, tokens) < fastest.cycles(workload, tokens))) {
        fastest = kernel;
      }
    }
    return fastest;
  }

  /** Whether it can run the workload. That depends only on the experts, k and the groups. */
  public boolean takes(Workload workload) {
    return this == GENERAL || fitsInRegisters(workload);
  }

  /** Each group needs a power of two of lanes. */
  boolean fitsInRegisters(Workload workload) {
    return workload.k() <= mostK && workload.groups() <= lanes && slots(workload) <= mostSlots;
  }

  /** The logits that a lane holds. */
  int slots(Workload workload) {
    int lanesOfGroup = lanes / Integer.highestOneBit(2 * workload.groups() - 1);
    return Sizes.ceilDiv(workload.groupSize(), lanesOfGroup * QUAD) * QUAD;
  }

  /** The shared memory of one team: Shortlist::Memory in native/cuda/gate/shortlist.cuh. */
  int teamBytes() {
    int room = lanes == WARP ? 64 : 32;
    return lanes == 1 ? 0 : (room + lanes + 2) * Long.BYTES;
  }

  /** The time of a multiprocessor with so many tokens. */
  double cycles(Workload workload, int tokens) {
    double warps = Math.ceil((double) tokens * lanes / WARP);
    return instructionsOfWarp(workload)
        * (STALL_CYCLES + ISSUE_CYCLES * Math.max(1, warps / SCHEDULERS));
  }

  /** Fitted to the counts of bench/cuda_counts.py. */
  private double instructionsOfWarp(Workload workload) {
    int slots = slots(workload);
    int k = workload.k();
    double perSlot = 4.5 + scoringInstructions(workload);
    if (this == LANES_1) {
      return 40 + slots * perSlot + k * (35 + 4 * slots);
    }
    int chunksOfLane = 2 * k <= lanes ? 1 : WARP / lanes;
    int listedByLane = Sizes.ceilDiv(k + k / 3, lanes);
    double ranking = listedByLane * (15 + 5 * k + (workload.ranksLogits() ? 0 : 30));
    return 200 + slots * perSlot + 30 * chunksOfLane + ranking + (workload.isGrouped() ? 140 : 0);
  }

  /** For each logit, beyond loading and comparing it. */
  private int scoringInstructions(Workload workload) {
    boolean scoresAll = !workload.ranksLogits() || workload.wantsScores();
    boolean estimates = this != LANES_1 && !workload.wantsScores();
    return switch (workload.score()) {
      case SOFTMAX -> (workload.needsRowSum() ? 20 : 0) + (scoresAll ? 12 : 0);
      case SIGMOID -> scoresAll ? (estimates ? 6 : 20) : 0;
      case SQRTSOFTPLUS -> scoresAll ? 38 : 0;
    };
  }

  /** The name of its PTX module, or of the one that goes on to the dispatch order. */
  public String moduleName(boolean orders) {
    return name().toLowerCase(Locale.ROOT) + (orders ? "_ordering" : "");
  }
}
