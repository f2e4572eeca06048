package io.moegating.cluster.schedule;

import io.moegating.cluster.fabric.Topology;
import io.moegating.cluster.fabric.Topology.Link;
import io.moegating.cluster.schedule.Schedule.Send;
import io.moegating.cluster.schedule.ScheduleChecker.Fault;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The checker's view of a schedule: every send on its link, with its times in microseconds. */
final class Replay {
  static final int NONE = -1;

  private static final double TOLERANCE = 2e-6;
  private static final double RELATIVE_TOLERANCE = 1e-13;

  final Problem problem;
  final Schedule schedule;

  /** The sends' positions, in the order of their starts. */
  final int[] byStart;

  /** For each send, the one before it on its link, or {@link #NONE}. */
  final int[] aheadOnLink;

  private final Topology topology;
  private final Link[] links;

  Replay(Problem problem, Schedule schedule) throws Rejection {
    this.problem = problem;
    this.schedule = schedule;
    topology = problem.topology();
    int count = schedule.sends().size();
    links = new Link[count];
    int[] linkNumbers = new int[count];
    for (int index = 0; index < count; index++) {
      linkNumbers[index] = findLink(index);
      links[index] = topology.links().get(linkNumbers[index]);
      checkFeed(index);
    }
    byStart =
        IntStream.range(0, count)
            .boxed()
            .sorted(Comparator.comparingDouble(this::start))
            .mapToInt(index -> index)
            .toArray();
    aheadOnLink = new int[count];
    int[] lastOnLink = new int[topology.links().size()];
    Arrays.fill(lastOnLink, NONE);
    for (int index : byStart) {
      aheadOnLink[index] = lastOnLink[linkNumbers[index]];
      lastOnLink[linkNumbers[index]] = index;
    }
  }

  private int findLink(int index) throws Rejection {
    Send send = send(index);
    if (send.chunk() < 0 || send.chunk() >= schedule.chunks().size()) {
      throw new Rejection(Fault.MALFORMED, "send %d: there is no chunk %d", index, send.chunk());
    }
    if (!(send.startMicros() >= 0 && Double.isFinite(send.startMicros()))) {
      throw new Rejection(Fault.MALFORMED, "send %d starts at %s us", index, send.startMicros());
    }
    int link =
        isNode(send.from()) && isNode(send.to())
            ? topology.findLink(send.from(), send.to()).orElse(NONE)
            : NONE;
    if (link == NONE) {
      throw new Rejection(
          Fault.ABSENT_LINK,
          "send %d: there is no link from node %d to node %d",
          index,
          send.from(),
          send.to());
    }
    return link;
  }

  private boolean isNode(int node) {
    return node >= 0 && node < topology.nodes().size();
  }

  private void checkFeed(int index) throws Rejection {
    Send send = send(index);
    int feed = send.feed();
    if (!problem.isSwitch(send.from())) {
      if (feed != Send.HELD) {
        throw new Rejection(Fault.MALFORMED, "%s has a feed, but leaves no switch", name(index));
      }
    } else if (feed == Send.HELD) {
      throw new Rejection(Fault.NOT_HELD, "%s has no feed, and a switch has no data", name(index));
    } else if (feed < 0
        || feed >= schedule.sends().size()
        || send(feed).to() != send.from()
        || send(feed).chunk() != send.chunk()
        || send(feed).adds() != send.adds()) {
      throw new Rejection(
          Fault.MALFORMED, "%s does not carry on what its feed, %d, brings", name(index), feed);
    }
  }

  Send send(int index) {
    return schedule.sends().get(index);
  }

  double start(int index) {
    return send(index).startMicros();
  }

  double arrival(int index) {
    return end(index) + latency(index);
  }

  private double end(int index) {
    return start(index) + duration(index);
  }

  private double bytes(int index) {
    return schedule.chunks().get(send(index).chunk()).bytes();
  }

  private double duration(int index) {
    return bytes(index) / links[index].bytesPerSecond() * 1e6;
  }

  private double latency(int index) {
    return links[index].latencySeconds() * 1e6;
  }

  static boolean isBefore(double one, double other) {
    return one < other - TOLERANCE - RELATIVE_TOLERANCE * one;
  }

  String name(int index) {
    Send send = send(index);
    return String.format(
        Locale.ROOT,
        "send %d (chunk %d, %s -> %s, at %.6f us)",
        index,
        send.chunk(),
        nodeName(send.from()),
        nodeName(send.to()),
        send.startMicros());
  }

  String nodeName(int node) {
    return topology.nodes().get(node).name();
  }

  void checkLinks() throws Rejection {
    for (int index : byStart) {
      int ahead = aheadOnLink[index];
      if (ahead != NONE && isBefore(start(index), end(ahead))) {
        throw new Rejection(
            Fault.OVERFULL_LINK,
            "%s finds its link busy with send %d until %.6f us",
            name(index),
            ahead,
            end(ahead));
      }
    }
  }

  /** Returns the most bytes that wait in one switch at a time. */
  double checkSwitches() throws Rejection {
    int nodes = topology.nodes().size();
    boolean[] hasQueue = new boolean[nodes];
    IntStream.range(0, nodes).forEach(node -> hasQueue[node] = problem.hasQueue(node));
    boolean[] isPassedOn = new boolean[links.length];
    int[] lastToWait = new int[links.length];
    Arrays.fill(lastToWait, NONE);
    for (int index : byStart) {
      int feed = send(index).feed();
      if (feed == Send.HELD) {
        continue;
      }
      int node = send(index).from();
      if (isBefore(start(index), soonestFromSwitch(index))) {
        throw new Rejection(
            Fault.NOT_HELD, "%s gets ahead of its feed, %s", name(index), name(feed));
      }
      if (isPassedOn[feed] && !problem.isCopyingSwitch(node)) {
        throw new Rejection(
            Fault.SWITCH_MISUSED, "%s is a copy, which that switch cannot make", name(index));
      }
      isPassedOn[feed] = true;
      if (isBefore(soonestFromSwitch(index), start(index))) {
        if (!hasQueue[node]) {
          throw new Rejection(
              Fault.SWITCH_MISUSED,
              "%s has waited since %.6f us in a switch with no queue",
              name(index),
              soonestFromSwitch(index));
        }
        lastToWait[feed] = index;
      }
    }
    return longestQueue(lastToWait);
  }

  /** Neither the first byte nor the last can leave a switch before it has come. */
  private double soonestFromSwitch(int index) {
    int feed = send(index).feed();
    return Math.max(start(feed) + latency(feed), arrival(feed) - duration(index));
  }

  private double longestQueue(int[] lastToWait) {
    record Change(double time, int node, double bytes) {}
    List<Change> changes = new ArrayList<>();
    for (int index : lastToWait) {
      if (index != NONE) {
        changes.add(new Change(soonestFromSwitch(index), send(index).from(), bytes(index)));
        changes.add(new Change(start(index) - TOLERANCE, send(index).from(), -bytes(index)));
      }
    }
    changes.sort(Comparator.comparingDouble(Change::time));
    double[] waiting = new double[topology.nodes().size()];
    double most = 0;
    for (Change change : changes) {
      waiting[change.node()] += change.bytes();
      most = Math.max(most, waiting[change.node()]);
    }
    return most;
  }

  void checkFinish() throws Rejection {
    double last = IntStream.range(0, links.length).mapToDouble(this::arrival).max().orElse(0);
    double stated = schedule.finishMicros();
    if (!Double.isFinite(stated) || isBefore(last, stated) || isBefore(stated, last)) {
      throw new Rejection(
          Fault.WRONG_FINISH, "the last send arrives at %.6f us, not at %.6f", last, stated);
    }
  }
}
