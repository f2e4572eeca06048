package io.moegating.cluster.check.internal;

import io.moegating.cluster.fabric.Collective;
import io.moegating.formats.FileException;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A run whose collective has been named, or not, and what follows from that about its ranks. */
record Log(String source, Run run, @Nullable Collective collective) {
  private static final int MOST_RANKS = 10_000_000;

  /** Half of the last digit of a printed bandwidth. */
  static final double ROUNDING = 0.005;

  private static final double TIGHT = 1e-4;
  private static final double LOOSE = 5e-3;

  static Log of(ToolFile file, int index, @Nullable Collective given) throws FileException {
    Run run = file.runs().get(index);
    Collective own = run.program == null ? null : ofProgram(run.program);
    if (given != null && run.program != null && own != given) {
      throw new FileException(
          file.path(),
          "it is given as " + Request.name(given) + ", and says that it is " + run.program);
    }
    String source = file.path() + (index == 0 ? "" : " #" + (index + 1));
    Log log = new Log(source, run, given == null ? own : given);
    if (given != null && !log.allows(log.ranksByFactor(), LOOSE)) {
      Run.Row row = run.largest();
      throw new FileException(
          file.path(),
          Words.format(
              "it is given as %s, which cannot have an algbw of %s with a busbw of %s%s",
              Request.name(given),
              row.algbw(),
              Objects.requireNonNull(row.busbw()),
              run.ranks.atLeast() == 0 ? "" : " on the ranks that it lists"));
    }
    return log;
  }

  private static @Nullable Collective ofProgram(String program) {
    String name = program.replaceAll(".*/|_perf.*|_", "");
    return Arrays.stream(Collective.values())
        .filter(collective -> collective.name().equalsIgnoreCase(name))
        .findFirst()
        .orElse(null);
  }

  /** The table tells the ranks better than their list does, which people shorten. */
  @Nullable Integer ranks() {
    if (run.rows.isEmpty() || run.ranks.isSplit()) {
      return null;
    }
    long parts = run.largest().parts();
    if (parts > 1 && parts <= MOST_RANKS && allows((int) parts)) {
      return (int) parts;
    }
    int byFactor = ranksByFactor();
    if (allows(byFactor, TIGHT) && !fits(byFactor - 1, TIGHT) && !fits(byFactor + 1, TIGHT)) {
      return byFactor;
    }
    return run.ranks.hasNoGaps() && allows(run.ranks.atLeast()) ? run.ranks.atLeast() : null;
  }

  /** The nodes that its list of ranks shows, if that is whole. */
  @Nullable Shape listedShape() {
    Shape shape = run.ranks.shape();
    Integer ranks = ranks();
    return shape != null && ranks != null && shape.ranks() == ranks ? shape : null;
  }

  /** Whether a wrong number of ranks would show against its figures. */
  boolean hintsAtRanks() {
    return ranks() != null || !fits(MOST_RANKS, TIGHT);
  }

  boolean canHaveRunOn(Shape shape) {
    Integer ranks = ranks();
    return ranks == null ? !run.ranks.isSplit() && allows(shape.ranks()) : ranks == shape.ranks();
  }

  /** Solves busbw / algbw = (n - 1) / n for n, or twice that for an all-reduce. */
  private int ranksByFactor() {
    Double busbw = run.rows.isEmpty() ? null : run.largest().busbw();
    double solved = 1;
    if (busbw != null && collective != null && run.largest().algbw() > 0) {
      double others = busbw / run.largest().algbw() / (collective == Collective.ALLREDUCE ? 2 : 1);
      solved = others < 1 ? Math.min(Math.rint(1 / (1 - others)), MOST_RANKS) : MOST_RANKS;
    }
    return Math.max((int) solved, run.ranks.atLeast());
  }

  private boolean allows(int ranks) {
    return allows(ranks, LOOSE);
  }

  private boolean allows(int ranks, double tolerance) {
    return ranks >= run.ranks.atLeast() && fits(ranks, tolerance);
  }

  /** Whether the printed bandwidths agree with so many ranks, if they say anything. */
  private boolean fits(int ranks, double tolerance) {
    Double busbw = run.rows.isEmpty() ? null : run.largest().busbw();
    if (busbw == null || collective == null || run.ranks.isSplit()) {
      return true;
    }
    double factor = collective.busFactor(Math.max(ranks, 1));
    double error = Math.abs(busbw - factor * run.largest().algbw());
    return ranks > 0 && error <= ROUNDING * (1 + factor) + tolerance * busbw;
  }
}
