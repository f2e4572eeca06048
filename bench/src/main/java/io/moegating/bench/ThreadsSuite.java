package io.moegating.bench;

import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;

/**
 * Two threads against one. The differences sought are smaller than a shared machine's drift between
 * two JVMs, so the contenders take turns in one, and each figure is the median of the turns'
 * ratios.
 */
final class ThreadsSuite {
  private static final int[] SIZES = {1, 64, 512, 4096, PeersSuite.BEYOND_CACHE};
  private static final int WARM_UP_TURNS = 15;
  private static final int LOGITS_A_TURN = 1 << 24;
  private static final int MOST_CALLS_A_TURN = 10_000;

  private final int turns;

  ThreadsSuite(int turns) {
    this.turns = turns;
  }

  void run() {
    Table.startByRouter("Two threads, times as fast as one");
    for (int tokens : SIZES) {
      Table.rowByRouter("" + tokens, measuring(router -> twoThreads(Case.of(router, tokens))));
    }
    Table.rowByRouter(
        "two callers that share nothing, " + PeersSuite.BEYOND_CACHE + " each",
        measuring(router -> twoCallers(Case.of(router, PeersSuite.BEYOND_CACHE))));
  }

  private interface Ratio {
    double of(Router router) throws Exception;
  }

  private static Function<Router, String> measuring(Ratio ratio) {
    return router -> {
      try {
        return Table.number(ratio.of(router));
      } catch (Exception e) {
        throw new IllegalStateException("timing " + router.name() + " failed", e);
      }
    };
  }

  private double twoThreads(Case subject) throws Exception {
    try (Caller one = new Caller(subject);
        Caller two = new Caller(subject.onThreads(2))) {
      return timeRatio(one, two);
    }
  }

  /** The most that two threads can gain on this machine. */
  private double twoCallers(Case subject) throws Exception {
    ExecutorService thread = Executors.newSingleThreadExecutor();
    try (Caller one = new Caller(subject);
        Caller other = new Caller(subject)) {
      Callable<Long> both =
          () -> {
            Future<Long> elsewhere = thread.submit(other);
            long here = one.call();
            // The time of one turn's work at their two speeds added.
            return (long) (1 / (1.0 / here + 1.0 / elsewhere.get()));
          };
      return timeRatio(one, both);
    } finally {
      thread.shutdown();
    }
  }

  private double timeRatio(Callable<Long> above, Callable<Long> below) throws Exception {
    double[] ratios = new double[WARM_UP_TURNS + turns];
    for (int turn = 0; turn < ratios.length; turn++) {
      ratios[turn] = (double) above.call() / below.call();
    }
    Arrays.sort(ratios, WARM_UP_TURNS, ratios.length);
    return ratios[WARM_UP_TURNS + turns / 2];
  }

  /** Calling it takes a turn, and gives the turn's nanoseconds. */
  private static final class Caller implements Callable<Long>, AutoCloseable {
    private final Inputs inputs;
    private final Contender gate;
    private int batch;

    Caller(Case subject) throws Exception {
      inputs = subject.inputs();
      gate = subject.open(inputs);
    }

    @Override
    public Long call() throws Exception {
      int calls = Math.min(MOST_CALLS_A_TURN, 1 + LOGITS_A_TURN / inputs.batchLogits());
      long started = System.nanoTime();
      for (int i = 0; i < calls; i++) {
        batch = (batch + 1) % inputs.batches;
        gate.run(batch);
      }
      return System.nanoTime() - started;
    }

    @Override
    public void close() {
      gate.check(batch);
      gate.close();
    }
  }
}
