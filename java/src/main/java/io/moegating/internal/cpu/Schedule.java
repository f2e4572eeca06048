package io.moegating.internal.cpu;

import io.moegating.tiling.internal.CpuFootprint;
import io.moegating.tiling.internal.Sizes;
import io.moegating.tiling.internal.Tiling;
import io.moegating.tiling.internal.Workload;

/** Carries out a tiling as native tasks, each short enough not to hold up the collector. */
final class Schedule implements Job.Pieces {
  private static final Step[] STEPS = Step.values();

  /** Shards are cut at least this finely, so that an idle thread finds something to take over. */
  private static final int MIN_PIECES = 16;

  /** Below this, a piece would be mostly the cost of launching it. */
  private static final int MIN_PIECE_LOGITS = 1 << 14;

  private final Launcher launcher;
  private Job job = new Job(1, this);
  private Tiling tiling = new Tiling();
  private Step step = Step.WHOLE_ROWS;
  private int pieceTokens;
  private int waveStart;

  Schedule(Launcher launcher) {
    this.launcher = launcher;
  }

  void reserve(int seats) {
    if (job.seats() < seats) {
      job = new Job(seats, this);
    }
  }

  void run(Workload workload, Tiling tiling) {
    if (tiling.shards() == 1) {
      runAlone(workload, tiling);
      return;
    }
    this.tiling = tiling;
    if (tiling.expertShards() == 1) {
      runWholeRows(workload);
    } else {
      runCutRows(workload);
    }
  }

  private void runAlone(Workload workload, Tiling tiling) {
    int tokens = tiling.tokens();
    int piece = tokens == 1 ? 1 : tokensOfPiece(workload, tiling, CpuFootprint.PIECE_LOGITS);
    for (int left = tokens; left > 0; left -= piece) {
      launcher.run(0, 0, Step.WHOLE_ROWS, 0, tokens - left, Math.min(piece, left));
    }
  }

  private void runWholeRows(Workload workload) {
    long share = (long) tiling.shardTokens() * workload.experts() / MIN_PIECES;
    long logits = Math.max(MIN_PIECE_LOGITS, Math.min(CpuFootprint.PIECE_LOGITS, share));
    step = Step.WHOLE_ROWS;
    pieceTokens = tokensOfPiece(workload, tiling, (int) logits);
    job.run(tiling.shards());
  }

  /** Whole tiles, with as much work as so many logits. Sorting makes a large k the dearer part. */
  private static int tokensOfPiece(Workload workload, Tiling tiling, int logits) {
    int workOfTile = (workload.experts() + 16 * workload.k()) * tiling.tileTokens();
    return Math.max(1, logits / workOfTile) * tiling.tileTokens();
  }

  private void runCutRows(Workload workload) {
    for (long start = 0; start < tiling.shardTokens(); start += tiling.waveTokens()) {
      waveStart = (int) start;
      for (Step next : STEPS) {
        if (next.isNeededForCutRows(workload)) {
          step = next;
          job.run(tiling.shards());
        }
      }
    }
  }

  @Override
  public int count(int shard) {
    int band = shard / tiling.expertShards();
    int tokens = tiling.tokenStart(band + 1) - tiling.tokenStart(band);
    if (step == Step.WHOLE_ROWS) {
      return Sizes.ceilDiv(tokens, pieceTokens);
    }
    return waveStart < tokens ? 1 : 0;
  }

  @Override
  public void run(int seat, int shard, int piece) {
    int band = shard / tiling.expertShards();
    boolean wholeRows = step == Step.WHOLE_ROWS;
    int first = tiling.tokenStart(band) + (wholeRows ? piece * pieceTokens : waveStart);
    int most = wholeRows ? pieceTokens : tiling.waveTokens();
    int tokens = Math.min(most, tiling.tokenStart(band + 1) - first);
    launcher.run(seat, wholeRows ? seat : band, step, shard, first, tokens);
  }
}
