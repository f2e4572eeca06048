package io.moegating.internal.cpu;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** No test here measures time: the timeout only ends one that would hang. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class JobTest {
  private static final int SHARDS = 4;
  private static final int PIECES = 10;

  private interface Body {
    void run(int seat, int shard, int piece);
  }

  private static Job job(Body body) {
    return new Job(
        SHARDS,
        new Job.Pieces() {
          @Override
          public int count(int shard) {
            return PIECES;
          }

          @Override
          public void run(int seat, int shard, int piece) {
            body.run(seat, shard, piece);
          }
        });
  }

  @BeforeEach
  void employ() {
    Crew.employ(SHARDS - 1);
  }

  @AfterEach
  void release() {
    Crew.release();
  }

  @Test
  void everyPieceRunsExactlyOnceEveryTime() {
    AtomicIntegerArray runs = new AtomicIntegerArray(SHARDS * PIECES);
    Job job = job((seat, shard, piece) -> runs.incrementAndGet(shard * PIECES + piece));
    for (int round = 1; round <= 5000; round++) {
      job.run(SHARDS);
      for (int i = 0; i < runs.length(); i++) {
        assertEquals(round, runs.get(i));
      }
    }
  }

  @Test
  void theShardOfAStuckThreadMovesToTheOthers() {
    Semaphore doneByOthers = new Semaphore(0);
    AtomicBoolean stuck = new AtomicBoolean();
    AtomicIntegerArray bySeat = new AtomicIntegerArray(SHARDS);
    job((seat, shard, piece) -> {
          bySeat.incrementAndGet(seat);
          if (seat == 0 && !stuck.getAndSet(true)) {
            doneByOthers.acquireUninterruptibly(SHARDS * PIECES - 1);
          } else {
            doneByOthers.release();
          }
        })
        .run(SHARDS);
    assertTrue(bySeat.get(0) <= 1, bySeat.toString());
  }

  @Test
  void aHelpersFailureFailsTheCallAndTheJobStaysUsable() {
    RuntimeException cause = new IllegalStateException("broken shard");
    Semaphore helperArrived = new Semaphore(0);
    AtomicBoolean failing = new AtomicBoolean(true);
    Job job =
        job(
            (seat, shard, piece) -> {
              if (failing.get() && seat > 0) {
                helperArrived.release(SHARDS * PIECES);
                throw cause;
              } else if (failing.get()) {
                helperArrived.acquireUninterruptibly();
              }
            });
    assertSame(cause, assertThrows(IllegalStateException.class, () -> job.run(SHARDS)));
    failing.set(false);
    job.run(SHARDS);
  }

  @Test
  void anInterruptedCallerStillWaitsForItsHelpers() {
    Semaphore helperArrived = new Semaphore(0);
    AtomicIntegerArray finished = new AtomicIntegerArray(1);
    Thread.currentThread().interrupt();
    job((seat, shard, piece) -> {
          if (seat > 0) {
            helperArrived.release(SHARDS * PIECES);
            LockSupport.parkNanos(5_000_000);
          } else {
            helperArrived.acquireUninterruptibly();
          }
          finished.incrementAndGet(0);
        })
        .run(SHARDS);
    assertTrue(Thread.interrupted());
    assertEquals(SHARDS * PIECES, finished.get(0));
  }

  @Test
  void idleHelpersAreParkedDaemonsThatEndWithTheLastGate() throws InterruptedException {
    List<Thread> helpers =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().startsWith("moe-gating-"))
            .toList();
    assertFalse(helpers.isEmpty());
    for (Thread helper : helpers) {
      assertTrue(helper.isDaemon());
      while (helper.isAlive() && helper.getState() != Thread.State.WAITING) {
        Thread.sleep(1);
      }
    }
    Crew.release();
    for (Thread helper : helpers) {
      helper.join();
    }
    Crew.employ(1);
  }
}
