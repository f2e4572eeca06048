package io.moegating.tiling.internal;

import io.moegating.tiling.CostTerm;
import io.moegating.tiling.Strategy;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The gate in native/cuda. A tile is a block's tokens, and scratch is its shared memory. The GPU
 * deals the blocks out itself, so the shards only say how many tokens a multiprocessor will get.
 *
 * @param forced the kernel to take whatever it costs, for checking and timing it; otherwise null
 * @param orders whether one block takes the whole batch, and goes on to its dispatch order
 */
public record CudaFootprint(@Nullable CudaGateKernel forced, boolean orders) implements Footprint {
  public static final CudaFootprint USUAL = new CudaFootprint(null, false);

  /** The block of native/cuda/dispatch.cuh. */
  public static final int DISPATCH_THREADS = 512;

  private static final int DISPATCH_BYTES = 8256;

  private static final int WARP = CudaGateKernel.WARP;

  /** What a multiprocessor does in a cycle, in the planner's operations. */
  private static final int LANES_A_CYCLE = 4 * WARP;

  /** Small blocks spread a batch evenly. */
  private static final int TEAM_BLOCK_THREADS = 128;

  /** What a block may have on every chip, without asking for more. */
  private static final int MAX_SHARED_BYTES = 48 << 10;

  // The general path's sizes. See general.cu.
  private static final int MAX_BLOCK_WARPS = 8;
  private static final int BLOCK_STATE_BYTES = 1288;
  private static final int BATCH_SLACK = 32;
  private static final int MAX_BATCH = 1024;
  private static final int MAX_KEPT_RATINGS = 1024;
  private static final int EXPERTS_OF_WARP = 512;

  @Override
  public @Nullable String refusal(Workload workload, Strategy strategy) {
    return strategy == Strategy.EXPERTS || strategy == Strategy.HYBRID
        ? "the CUDA kernel keeps each row on one multiprocessor"
        : null;
  }

  @Override
  public int expertAlignment() {
    return WARP;
  }

  /** The kernels that a batch of some size may get. */
  public List<CudaGateKernel> candidates(Workload workload) {
    if (forced != null) {
      return List.of(forced);
    }
    List<CudaGateKernel> specialised =
        Stream.of(CudaGateKernel.values())
            .filter(kernel -> kernel.fitsInRegisters(workload))
            .toList();
    return specialised.isEmpty() ? List.of(CudaGateKernel.GENERAL) : specialised;
  }

  private CudaGateKernel kernelFor(Workload workload, Tiling tiling) {
    return forced != null ? forced : CudaGateKernel.fastest(workload, tiling.shardTokens());
  }

  @Override
  public int maxTileTokens(Workload workload, Tiling tiling) {
    CudaGateKernel kernel = kernelFor(workload, tiling);
    if (kernel == CudaGateKernel.GENERAL) {
      return 1;
    }
    return Math.min(tiling.shardTokens(), TEAM_BLOCK_THREADS / kernel.lanes);
  }

  @Override
  public void layOut(Workload workload, Tiling tiling) {
    CudaGateKernel kernel = kernelFor(workload, tiling);
    tiling.kernel = kernel.ordinal();
    if (kernel == CudaGateKernel.GENERAL) {
      tiling.blocks = tiling.tokens;
      layOutGeneral(workload, tiling);
      return;
    }
    tiling.slice = kernel.slots(workload);
    tiling.blockThreads =
        orders ? DISPATCH_THREADS : Sizes.ceilDiv(tiling.tileTokens * kernel.lanes, WARP) * WARP;
    int teams = tiling.blockThreads / kernel.lanes;
    tiling.blocks = orders ? 1 : Sizes.ceilDiv(tiling.tokens, teams);
    tiling.addRegion(Math.max(teams * kernel.teamBytes(), orders ? DISPATCH_BYTES : 0));
  }

  private static void layOutGeneral(Workload workload, Tiling tiling) {
    int warps = Sizes.ceilDiv(Math.max(workload.experts(), 16 * workload.k()), EXPERTS_OF_WARP);
    tiling.blockThreads = Math.min(MAX_BLOCK_WARPS, warps + 1) * WARP;

    int groups = workload.isGrouped() ? workload.groups() : 0;
    tiling.addRegion(BLOCK_STATE_BYTES);
    tiling.addRegion((long) batch(workload) * Long.BYTES);
    tiling.addRegion(groups <= MAX_KEPT_RATINGS ? (long) groups * Integer.BYTES : 0);
    tiling.addRegion((long) Sizes.ceilDiv(groups, Integer.SIZE) * Integer.BYTES);
    long keys = (long) tiling.tileExperts * Integer.BYTES;
    tiling.addRegion(Math.min(keys, MAX_SHARED_BYTES - tiling.scratchBytes));
  }

  /** The entries that are ranked at once. */
  private static int batch(Workload workload) {
    return Math.min(MAX_BATCH, workload.k() + BATCH_SLACK);
  }

  @Override
  public void count(Workload workload, Tiling tiling, Work work) {
    CudaGateKernel kernel = CudaGateKernel.of(tiling);
    if (kernel == CudaGateKernel.GENERAL) {
      countGeneral(workload, tiling, work);
    } else {
      work.add(CostTerm.ROW, kernel.cycles(workload, tiling.shardTokens()) * LANES_A_CYCLE);
    }
  }

  /** In instructions, and only roughly. */
  private static void countGeneral(Workload workload, Tiling tiling, Work work) {
    double rows = tiling.shardTokens();
    double logits = rows * workload.experts();
    int batches = Sizes.ceilDiv(workload.k(), MAX_BATCH - BATCH_SLACK);
    work.add(CostTerm.ROW, rows * tiling.blockThreads * 600 * batches);
    work.add(CostTerm.SCAN, logits * (40 + 75 * batches));
    work.add(CostTerm.SORT, rows * workload.k() * batch(workload) * 4);
    work.add(CostTerm.GROUP, workload.isGrouped() ? logits * 50 : 0);
    countScores(workload, logits, work);
  }

  private static void countScores(Workload workload, double logits, Work work) {
    boolean scoresAll = !workload.ranksLogits() || workload.wantsScores();
    int perLogit =
        switch (workload.score()) {
          case SOFTMAX -> scoresAll ? 32 : 20;
          case SIGMOID -> 20;
          case SQRTSOFTPLUS -> 38;
        };
    work.add(workload.scoringTerm(), scoresAll || workload.needsRowSum() ? logits * perLogit : 0);
  }

  @Override
  public String kernelName(Workload workload, Tiling tiling) {
    return CudaGateKernel.of(tiling).moduleName(orders);
  }
}
