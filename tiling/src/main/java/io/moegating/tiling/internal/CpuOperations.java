package io.moegating.tiling.internal;

import io.moegating.tiling.CostTerm;

/**
 * The CPU kernel's work, stage by stage. The unit is the host model's: a hundredth of a nanosecond
 * on the AVX-512 core that docs/performance.md names. Calibration rescales each term.
 */
final class CpuOperations {
  /** Above this k the kernel has no floor, and sorts. */
  private static final int MAX_FLOORED_K = 32;

  private CpuOperations() {}

  static void countNarrow(Workload workload, double rows, Work work) {
    int ranks = CpuFootprint.narrowRanks(workload);
    double logits = rows * workload.experts();
    double offering = (workload.hasBias() ? 4.0 : 2.8) * ranks;
    work.add(CostTerm.NARROW, logits * (8 + offering) + rows * 25 * ranks);
    countScores(workload, logits, work);
  }

  static void countWide(Workload workload, int experts, double rows, int tileTokens, Work work) {
    double logits = rows * experts;
    int k = Math.min(workload.k(), experts);
    double tiles = Math.max(1, rows / tileTokens);
    work.add(CostTerm.ROW, rows * 1000 + tiles * 6000);
    work.add(CostTerm.SCAN, logits * 10);
    countScores(workload, logits, work);
    if (workload.isGrouped()) {
      work.add(CostTerm.GROUP, logits * 5 + rows * workload.groups() * 250);
    }
    if (k <= MAX_FLOORED_K) {
      work.add(CostTerm.RANK, rows * k * (130 + 12 * k));
    } else {
      countSort((double) experts * workload.groupsKept() / workload.groups(), k, rows, work);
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
