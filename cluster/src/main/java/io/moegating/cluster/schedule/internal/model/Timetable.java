package io.moegating.cluster.schedule.internal.model;

import java.util.List;

/** A solver's answer to a job. Each move comes after its parent. */
public record Timetable(List<Move> moves, long finish) {
  /** The parent of a move that leaves the chunk's source. */
  public static final int SOURCE = -1;

  /** One chunk on one link. {@code parent} is the move that brought it to the link's start. */
  public record Move(int chunk, int link, long start, long duration, int parent) {
    public long arrival(Network network) {
      return start + duration + network.link(link).latency();
    }
  }

  public static Timetable of(Network network, List<Move> moves) {
    return new Timetable(
        moves, moves.stream().mapToLong(move -> move.arrival(network)).max().orElse(0));
  }
}
