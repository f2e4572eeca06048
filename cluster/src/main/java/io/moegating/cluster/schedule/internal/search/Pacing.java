package io.moegating.cluster.schedule.internal.search;

import io.moegating.cluster.schedule.internal.model.Network;
import io.moegating.cluster.schedule.internal.model.Network.Wire;
import io.moegating.cluster.schedule.internal.model.Timetable;
import io.moegating.cluster.schedule.internal.model.Timetable.Move;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Keeps the switches' queues short, and never delays the finish. The solvers send as early as they
 * can, which piles chunks up before the slowest link. So every hop is put off as far as it can be,
 * and then those that leave a switch are brought forward again.
 */
public final class Pacing {
  private final Network network;
  private final List<Move> moves;
  private final long[] starts;

  private Pacing(Network network, List<Move> moves) {
    this.network = network;
    this.moves = moves;
    starts = moves.stream().mapToLong(Move::start).toArray();
  }

  public static Timetable pace(Network network, Timetable timetable) {
    if (IntStream.range(0, network.nodes())
        .noneMatch(node -> network.isSwitch(node) && network.canWait(node))) {
      return timetable;
    }
    Pacing pacing = new Pacing(network, timetable.moves());
    pacing.delayAll(timetable.finish());
    pacing.hastenSwitches();
    List<Move> paced = new ArrayList<>();
    for (Move move : timetable.moves()) {
      paced.add(move.at(pacing.starts[paced.size()]));
    }
    return Timetable.of(network, paced);
  }

  /** On timelines that run backwards, the earliest gap is the latest. */
  private void delayAll(long finish) {
    int[] order = inTimeOrder();
    Timeline[] backwards = emptyTimelines();
    for (int i = order.length - 1; i >= 0; i--) {
      Move move = moves.get(order[i]);
      backwards[move.link()].flip(-starts[order[i]] - move.duration(), move.duration());
    }
    long[] latest = new long[starts.length];
    Arrays.fill(latest, finish);
    for (int i = order.length - 1; i >= 0; i--) {
      int index = order[i];
      Move move = moves.get(index);
      Wire wire = network.link(move.link());
      if (canShift(wire)) {
        long end = Math.min(latest[index] + move.duration(), finish - wire.latency());
        long from = -starts[index] - move.duration();
        starts[index] =
            -backwards[move.link()].refit(from, move.duration(), -end) - move.duration();
      }
      if (move.parent() != Timetable.SOURCE) {
        latest[move.parent()] = Math.min(latest[move.parent()], starts[index] - lagBefore(move));
      }
    }
  }

  private void hastenSwitches() {
    int[] order = inTimeOrder();
    Timeline[] timelines = emptyTimelines();
    for (int index : order) {
      timelines[moves.get(index).link()].flip(starts[index], moves.get(index).duration());
    }
    for (int index : order) {
      Move move = moves.get(index);
      Wire wire = network.link(move.link());
      if (network.isSwitch(wire.from()) && canShift(wire)) {
        long ready = starts[move.parent()] + lagBefore(move);
        starts[index] = timelines[move.link()].refit(starts[index], move.duration(), ready);
      }
    }
  }

  private Timeline[] emptyTimelines() {
    Timeline[] timelines = new Timeline[network.links()];
    Arrays.setAll(timelines, link -> new Timeline());
    return timelines;
  }

  /** The sort is stable, so a parent stays before a child that starts with it. */
  private int[] inTimeOrder() {
    return IntStream.range(0, starts.length)
        .boxed()
        .sorted(Comparator.comparingLong(index -> starts[index]))
        .mapToInt(index -> index)
        .toArray();
  }

  private boolean canShift(Wire wire) {
    return network.canWait(wire.from()) && network.canWait(wire.to());
  }

  private long lagBefore(Move move) {
    Move parent = moves.get(move.parent());
    return network.lag(parent.link(), parent.duration(), move.duration());
  }
}
