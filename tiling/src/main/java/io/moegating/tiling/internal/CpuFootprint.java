package io.moegating.tiling.internal;

import static io.moegating.tiling.internal.Sizes.ceilDiv;
import static io.moegating.tiling.internal.Sizes.roundUp;

import io.moegating.tiling.Strategy;
import org.jspecify.annotations.Nullable;

/** The kernel in native/cpu. Its memory sizes mirror layout.h there, which checks them. */
public final class CpuFootprint implements Footprint {
  public static final CpuFootprint INSTANCE = new CpuFootprint();

  /** The variant that holds a token in each vector lane. */
  public static final int NARROW = 1;

  /** The most logits for one native call, during which arrays are pinned: about 0.1 ms of work. */
  public static final int PIECE_LOGITS = 1 << 18;

  private static final int MAX_TILE_TOKENS = 16;

  /** A tile's keys and the logits streaming past them should share a first-level cache. */
  private static final int TILE_LOGITS = 6144;

  private static final int CHUNK = 32;
  private static final int MAX_COUNTED = 64;
  private static final int CACHE_LINE = 64;
  private static final int WAVE_BYTES = 64 << 10;

  private CpuFootprint() {}

  @Override
  public @Nullable String refusal(Workload workload, Strategy strategy) {
    return null;
  }

  @Override
  public int expertAlignment() {
    return CHUNK;
  }

  @Override
  public int maxTileTokens(Workload workload, Tiling tiling) {
    if (tiling.tileExperts < workload.experts()) {
      return 1;
    }
    int fitting = Math.min(MAX_TILE_TOKENS, TILE_LOGITS / tiling.tileExperts);
    return Math.max(1, Integer.highestOneBit(fitting));
  }

  @Override
  public void layOut(Workload workload, Tiling tiling) {
    tiling.scratchBytes = tiling.tileTokens * keyBytes(tiling.tileExperts);
    if (tiling.tileExperts < workload.experts()) {
      long fitting = WAVE_BYTES / reportBytes(workload, tiling.tileExperts);
      int rowLogits = tiling.shardExperts(workload);
      tiling.waveTokens = (int) Math.max(1, Math.min(fitting, PIECE_LOGITS / rowLogits));
    } else if (suitsNarrow(workload)) {
      tiling.variant = NARROW;
    }
  }

  private static boolean suitsNarrow(Workload workload) {
    // Its work grows as experts x ranks, but it sums a softmax far more cheaply.
    double work = workload.experts() * (1 + narrowRanks(workload) * (workload.hasBias() ? 1.5 : 1));
    return workload.experts() >= 8
        && workload.experts() <= 128
        && work <= (workload.needsRowSum() ? 900 : 600)
        && workload.k() <= 8
        && !workload.isGrouped()
        && !workload.wantsScores();
  }

  /** The narrow variant keeps k rounded up to a power of two. */
  static int narrowRanks(Workload workload) {
    return Integer.highestOneBit(2 * workload.k() - 1);
  }

  /** The keys are what must stay in the cache. Of the lists beside them only the heads are used. */
  private static long keyBytes(int experts) {
    return (roundUp(experts, CHUNK) + 16) * Float.BYTES;
  }

  /** One thread's working memory, enough for any tiling of a workload. */
  public static int threadBytes(Workload workload) {
    long survivors = (roundUp(workload.experts(), CHUNK) + MAX_COUNTED) * Short.BYTES;
    long chosen = (roundUp(workload.k(), CHUNK) + MAX_COUNTED) * Integer.BYTES;
    long groups = roundUp(workload.groups(), CHUNK) * Float.BYTES;
    long row = keyBytes(workload.experts()) + survivors;
    long sortKeys = (long) workload.experts() * Long.BYTES;
    return (int) roundUp(MAX_TILE_TOKENS * row + 4 * chosen + 2 * groups + sortKeys, CACHE_LINE);
  }

  /** The memory for one part's reports on a wave of tokens, enough for any tiling of a workload. */
  public static int partBytes(Workload workload) {
    return (int)
        roundUp(Math.max(WAVE_BYTES, reportBytes(workload, workload.experts())), CACHE_LINE);
  }

  private static long reportBytes(Workload workload, int partExperts) {
    long candidates = Math.min(workload.k(), partExperts);
    long groups = workload.isGrouped() ? partExperts / workload.groupSize() : 0;
    return roundUp(16 + candidates * Long.BYTES + groups * Float.BYTES, Long.BYTES);
  }

  /** How often the parts of a wave wait for each other. */
  private static int steps(Workload workload) {
    return 2 + (workload.needsRowSum() ? 2 : 0) + (workload.isGrouped() ? 1 : 0);
  }

  @Override
  public void count(Workload workload, Tiling tiling, Work work) {
    double rows = tiling.shardTokens();
    work.syncs = tiling.shards() > 1 ? 1 : 0;
    if (tiling.variant == NARROW && rows >= MAX_TILE_TOKENS) {
      CpuOperations.countNarrow(workload, rows, work);
    } else if (tiling.tileExperts == workload.experts()) {
      CpuOperations.countWide(workload, workload.experts(), rows, tiling.tileTokens, work);
    } else {
      countParts(workload, tiling, work);
    }
  }

  private static void countParts(Workload workload, Tiling tiling, Work work) {
    int parts = tiling.parts(workload);
    double rows = tiling.shardTokens();
    double partRows = rows * parts / tiling.expertShards;
    CpuOperations.countWide(workload, tiling.tileExperts, partRows, tiling.tileTokens, work);
    CpuOperations.countRereading(workload, tiling.tileExperts, partRows, work);
    double candidates = (double) parts * Math.min(workload.k(), tiling.tileExperts);
    CpuOperations.countSort(candidates, workload.k(), rows / tiling.expertShards, work);
    work.passes = steps(workload) - 1;
    if (tiling.expertShards > 1) {
      // The first round wakes the threads. They are still spinning for the others.
      int rounds = ceilDiv(tiling.shardTokens(), tiling.waveTokens) * steps(workload);
      work.syncs = 1 + (rounds - 1) / 12.0;
      work.exchangedBytes =
          (double) tiling.tokens * (parts - 1) * reportBytes(workload, tiling.tileExperts);
    }
  }
}
