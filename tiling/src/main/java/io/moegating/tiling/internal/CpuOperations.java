package io.moegating.tiling.internal;

import io.moegating.tiling.CostTerm;

/**
 * The CPU kernel's work, stage by stage. The unit is the host model's: a hundredth of a nanosecond
 * on the AVX-512 core that docs/performance.md names. Calibration rescales each term.
 */
final class CpuOperations {
  /** Above this k the kernel selects and sorts with branches. */
  private static final int MAX_FLOORED_K = 32;

  private static final int MIN_TILE_TOKENS = 4;
  private static final int MAX_TILE_GROUPS = 31;

  private CpuOperations() {}

  static void countNarrow(Workload workload, double rows, Work work) {
    int ranks = CpuFootprint.narrowRanks(workload);
    double logits = rows * workload.experts();
    double offering = (workload.hasBias() ? 4.0 : 2.8) * ranks;
    work.add(CostTerm.NARROW, logits * (8 + offering) + rows * 25 * ranks);
    countScores(workload, logits, work);
  }

  /** Whole rows or parts of rows: in tiles where the kernel can, and otherwise one at a time. */
  static void countWide(Workload workload, int experts, double rows, int tileTokens, Work work) {
    double logits = rows * experts;
    int k = Math.min(workload.k(), experts);
    work.add(CostTerm.SCAN, logits * 10);
    countScores(workload, logits, work);
    if (workload.isGrouped()) {
      work.add(CostTerm.GROUP, logits * 3 + rows * workload.groups() * 130);
    }
    boolean inTiles =
        Math.min(rows, tileTokens) >= MIN_TILE_TOKENS && workload.groups() <= MAX_TILE_GROUPS;
    if (k > MAX_FLOORED_K) {
      // It selects among 2k buckets and then among the survivors, if the row is wide enough.
      double choosable = (double) experts * workload.groupsKept() / workload.groups();
      countSort(Math.min(choosable, 3.5 * k), k, rows, work);
    } else if (inTiles) {
      double tiles = Math.ceil(rows / tileTokens);
      work.add(CostTerm.RANK, tiles * (6000 + k * (1800 + 90 * k)));
    } else {
      work.add(CostTerm.ROW, rows * (5000 + 500 * k));
    }
  }

  /** A part of a row is read again for each step that all parts must finish together. */
  static void countRereading(Workload workload, int experts, double rows, Work work) {
    double logits = rows * experts;
    if (workload.needsRowSum()) {
      work.add(CostTerm.SCAN, logits * 10);
    }
    if (workload.isGrouped()) {
      work.add(CostTerm.SCAN, logits * 5);
      countScores(workload, logits, work);
    }
  }

  static void countSort(double candidates, int k, double rows, Work work) {
    work.add(CostTerm.SORT, rows * (candidates * 700 + k * Math.log(k) * 450));
  }

  private static void countScores(Workload workload, double logits, Work work) {
    int scorings = (workload.ranksLogits() ? 0 : 1) + (workload.wantsScores() ? 1 : 0);
    switch (workload.score()) {
      case SOFTMAX ->
          work.add(CostTerm.SOFTMAX, workload.needsRowSum() ? logits * (18 + 6 * scorings) : 0);
      case SIGMOID -> work.add(CostTerm.SCORE, logits * 12 * scorings);
      case SQRTSOFTPLUS -> work.add(CostTerm.SCORE, logits * 32 * scorings);
    }
  }
}
