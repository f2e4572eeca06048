package io.moegating.cluster.schedule.internal.search;

import io.moegating.cluster.schedule.internal.model.Network.Wire;
import org.jspecify.annotations.Nullable;

/** One chunk on one link, in a plan that is still changing. */
final class Hop {
  final int chunk;
  final int link;
  final Wire wire;
  final long duration;

  /** The hop that brought the chunk here; null at its source. */
  final @Nullable Hop parent;

  long start;
  int children;

  /** Its place among the hops of its link, or -1 while it is out of the plan. */
  int slot = -1;

  /** Its place in the timetable last made. */
  int number;

  Hop(int chunk, int link, Wire wire, long start, long duration, @Nullable Hop parent) {
    this.chunk = chunk;
    this.link = link;
    this.wire = wire;
    this.start = start;
    this.duration = duration;
    this.parent = parent;
  }

  long arrival() {
    return start + duration + wire.latency();
  }

  boolean isPlanned() {
    return slot >= 0;
  }

  /** Whether the chunk passed {@code other} on its way here, or this is that hop. */
  @SuppressWarnings("ReferenceEquality")
  boolean follows(Hop other) {
    for (Hop hop = this; hop != null; hop = hop.parent) {
      if (hop == other) {
        return true;
      }
    }
    return false;
  }
}
