package io.moegating.internal;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reusable working memory that no thread ever waits for. Unlike a ThreadLocal, it holds only as
 * many items as were in use at once, however many virtual threads come and go.
 */
public final class Pool<T> {
  private static final int SLOTS =
      Integer.highestOneBit(Runtime.getRuntime().availableProcessors()) * 16;

  /** Slots lie a cache line apart, so that threads with different slots do not slow each other. */
  private static final int SPACING = 16;

  private final AtomicReferenceArray<@Nullable T> slots =
      new AtomicReferenceArray<>(SLOTS * SPACING);
  private final Supplier<T> maker;

  public Pool(Supplier<T> maker) {
    this.maker = maker;
  }

  public T take() {
    int home = homeSlot();
    for (int probe = 0; probe < SLOTS; probe++) {
      int index = indexOf(home + probe);
      T item = slots.get(index);
      if (item != null && slots.compareAndSet(index, item, null)) {
        return item;
      }
    }
    return maker.get();
  }

  /** If the pool is full, the item is left to the collector. */
  public void giveBack(T item) {
    int home = homeSlot();
    for (int probe = 0; probe < SLOTS; probe++) {
      int index = indexOf(home + probe);
      if (slots.get(index) == null && slots.compareAndSet(index, null, item)) {
        return;
      }
    }
  }

  private static int homeSlot() {
    return (int) Thread.currentThread().getId();
  }

  private static int indexOf(int slot) {
    return (slot & (SLOTS - 1)) * SPACING;
  }
}
