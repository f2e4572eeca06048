package io.moegating.cluster.schedule;

import io.moegating.cluster.schedule.Schedule.Chunk;
import io.moegating.cluster.schedule.Schedule.Send;
import io.moegating.cluster.schedule.ScheduleChecker.Fault;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The checker's search for deadlock. It runs the sends with no clock, as a runtime would: each link
 * keeps its order, and a send waits until its data has come.
 */
final class WaitGraph {
  private static final int MOST_NAMED = 4;

  private final Replay replay;
  private final boolean[] done;

  /** By chunk and node: a send that brings it there, and one that is done if any is. */
  private final Map<Long, Integer> suppliers = new HashMap<>();

  private WaitGraph(Replay replay) {
    this.replay = replay;
    done = new boolean[replay.byStart.length];
    for (int index : replay.byStart) {
      Send send = replay.send(index);
      if (!replay.problem.isSwitch(send.to())) {
        suppliers.putIfAbsent(place(send.chunk(), send.to()), index);
      }
    }
  }

  static void check(Replay replay) throws Rejection {
    WaitGraph graph = new WaitGraph(replay);
    graph.run();
    for (int index : replay.byStart) {
      if (!graph.done[index]) {
        throw graph.circleBehind(index);
      }
    }
  }

  private static long place(int chunk, int node) {
    return (long) chunk * Problem.MAX_NODES + node;
  }

  private void run() {
    Map<Integer, List<Integer>> waiting = new HashMap<>();
    Deque<Integer> open = new ArrayDeque<>();
    for (int first : replay.byStart) {
      open.add(first);
      while (!open.isEmpty()) {
        int index = open.remove();
        int awaited = awaited(index);
        if (awaited != Replay.NONE) {
          waiting.computeIfAbsent(awaited, unused -> new ArrayList<>()).add(index);
          continue;
        }
        done[index] = true;
        wake(waiting, index, open);
        Send send = replay.send(index);
        Integer standIn = suppliers.replace(place(send.chunk(), send.to()), index);
        if (standIn != null) {
          wake(waiting, standIn, open);
        }
      }
    }
  }

  private static void wake(Map<Integer, List<Integer>> waiting, int awaited, Deque<Integer> open) {
    List<Integer> woken = waiting.remove(awaited);
    if (woken != null) {
      open.addAll(woken);
    }
  }

  /** A send that keeps this one from running. Data that nothing brings is the replay's to find. */
  private int awaited(int index) {
    int ahead = replay.aheadOnLink[index];
    if (ahead != Replay.NONE && !done[ahead]) {
      return ahead;
    }
    Send send = replay.send(index);
    int supplier = send.feed();
    if (supplier == Send.HELD && !startsWithChunk(send)) {
      supplier = suppliers.getOrDefault(place(send.chunk(), send.from()), Replay.NONE);
    }
    return supplier >= 0 && !done[supplier] ? supplier : Replay.NONE;
  }

  private boolean startsWithChunk(Send send) {
    int source = replay.schedule.chunks().get(send.chunk()).source();
    return source == Chunk.ALL
        ? send.from() < replay.problem.topology().devices()
        : send.from() == source;
  }

  private Rejection circleBehind(int stuck) {
    Set<Integer> chain = new LinkedHashSet<>();
    int index = stuck;
    while (chain.add(index)) {
      index = awaited(index);
    }
    int first = index;
    List<Integer> circle = chain.stream().dropWhile(other -> other != first).toList();
    return new Rejection(
        Fault.DEADLOCK,
        "%d sends wait for each other in a circle: %s%s",
        circle.size(),
        circle.stream().limit(MOST_NAMED).map(replay::name).collect(Collectors.joining(", ")),
        circle.size() > MOST_NAMED ? ", ..." : "");
  }
}
