package io.moegating.tiling.internal;

import io.moegating.tiling.CostTerm;
import io.moegating.tiling.Strategy;
import org.jspecify.annotations.Nullable;

/** A GPU kernel that gives each token a warp, and so needs no shared memory for its row. */
final class CudaFootprint implements Footprint {
  static final CudaFootprint INSTANCE = new CudaFootprint();

  private static final int WARP = 32;
  private static final int BLOCK_WARPS = 4;

  private CudaFootprint() {}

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

  @Override
  public int maxTileTokens(Workload workload, Tiling tiling) {
    return BLOCK_WARPS;
  }

  @Override
  public void layOut(Workload workload, Tiling tiling) {
    tiling.blockThreads = tiling.tileTokens * WARP;
    tiling.blocksPerShard = Sizes.ceilDiv(tiling.shardTokens(), tiling.tileTokens);
  }

  @Override
  public void count(Workload workload, Tiling tiling, Work work) {
    double rows = tiling.shardTokens();
    double logits = rows * Sizes.roundUp(workload.experts(), WARP);
    work.add(CostTerm.SCAN, logits * (6 + 2.0 * workload.k()));
    work.add(CostTerm.RANK, rows * WARP * 10 * workload.k());
    if (workload.needsRowSum() || !workload.ranksLogits()) {
      work.add(CostTerm.SCORE, logits * 25);
    }
  }
}
