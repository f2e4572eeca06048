package io.moegating.tiling.internal;

import io.moegating.tiling.CostTerm;
import io.moegating.tiling.Strategy;
import org.jspecify.annotations.Nullable;

/** An Ascend C kernel that sorts double-buffered tiles of rows in the Unified Buffer. */
final class AscendFootprint implements Footprint {
  static final AscendFootprint INSTANCE = new AscendFootprint();

  private static final int SORT_RUN = 32;
  private static final int MAX_REPEATS = 255;
  private static final int RECORD_BYTES = 8;

  private AscendFootprint() {}

  @Override
  public @Nullable String refusal(Workload workload, Strategy strategy) {
    return strategy == Strategy.EXPERTS || strategy == Strategy.HYBRID
        ? "the Ascend kernel keeps each row on one core"
        : null;
  }

  @Override
  public int expertAlignment() {
    return SORT_RUN;
  }

  @Override
  public int maxTileTokens(Workload workload, Tiling tiling) {
    return Math.min(MAX_REPEATS, tiling.shardTokens());
  }

  @Override
  public void layOut(Workload workload, Tiling tiling) {
    long logits = tiling.tileTokens * Sizes.roundUp(tiling.tileExperts, SORT_RUN);
    long results = tiling.tileTokens * Sizes.roundUp(workload.k(), SORT_RUN);
    tiling.buffers = 2;
    tiling.addRegion(tiling.buffers * logits * workload.logitBytes());
    tiling.addRegion(tiling.buffers * results * RECORD_BYTES);
    tiling.addRegion(2 * logits * Float.BYTES);
    tiling.addRegion(2 * logits * RECORD_BYTES);
  }

  @Override
  public void count(Workload workload, Tiling tiling, Work work) {
    double logits = (double) tiling.shardTokens() * Sizes.roundUp(workload.experts(), SORT_RUN);
    work.add(CostTerm.SCAN, logits * 6);
    work.add(CostTerm.SORT, logits * 60);
    if (workload.needsRowSum() || !workload.ranksLogits()) {
      work.add(CostTerm.SCORE, logits * 12);
    }
  }
}
