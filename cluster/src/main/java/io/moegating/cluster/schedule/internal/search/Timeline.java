package io.moegating.cluster.schedule.internal.search;

import java.util.Arrays;

/**
 * When one link is busy, as the sorted edges of its busy periods: start, end, start, end. Periods
 * that touch are one, so a full link is passed in a step.
 */
final class Timeline {
  private long[] edges = new long[8];
  private int size;

  /** The first start, from {@code ready} on, at which the link is free for a whole duration. */
  long earliest(long ready, long duration) {
    long start = ready;
    for (int at = edgesUpTo(ready) & ~1; at < size && edges[at] < start + duration; at += 2) {
      start = edges[at + 1];
    }
    return start;
  }

  /** Moves a busy period to the first gap from {@code ready} on, and returns its new start. */
  long refit(long start, long duration, long ready) {
    flip(start, duration);
    long moved = earliest(ready, duration);
    flip(moved, duration);
    return moved;
  }

  /** Turns a free period busy, or a busy one free. */
  void flip(long start, long duration) {
    toggle(start);
    toggle(start + duration);
  }

  private void toggle(long time) {
    int at = edgesUpTo(time);
    if (at > 0 && edges[at - 1] == time) {
      System.arraycopy(edges, at, edges, at - 1, size - at);
      size--;
      return;
    }
    if (size == edges.length) {
      edges = Arrays.copyOf(edges, 2 * size);
    }
    System.arraycopy(edges, at, edges, at + 1, size - at);
    edges[at] = time;
    size++;
  }

  private int edgesUpTo(long time) {
    int found = Arrays.binarySearch(edges, 0, size, time);
    return found >= 0 ? found + 1 : -found - 1;
  }
}
