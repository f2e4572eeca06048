package io.moegating.internal;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PoolTest {
  private final AtomicInteger made = new AtomicInteger();
  private final Pool<Integer> pool = new Pool<>(made::incrementAndGet);

  @Test
  void threadsThatShareASlotLoseNothing() throws InterruptedException {
    List<Thread> threads = List.of(new Borrower(), new Borrower());
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
    // A search can miss an item that moves behind it, but each spare makes that rarer.
    assertTrue(made.get() <= 8, made + " were made");
  }

  private final class Borrower extends Thread {
    @Override
    public long getId() {
      return 1;
    }

    @Override
    public void run() {
      for (int i = 0; i < 2_000_000; i++) {
        pool.giveBack(pool.take());
      }
    }
  }
}
