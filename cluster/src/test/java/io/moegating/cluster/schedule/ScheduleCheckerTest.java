package io.moegating.cluster.schedule;

import static io.moegating.cluster.schedule.Schedule.Chunk.ALL;
import static io.moegating.cluster.schedule.Schedule.Send.HELD;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.cluster.fabric.Collective;
import io.moegating.cluster.fabric.Topology;
import io.moegating.cluster.schedule.Problem.Queues;
import io.moegating.cluster.schedule.Schedule.Chunk;
import io.moegating.cluster.schedule.Schedule.Send;
import io.moegating.cluster.schedule.ScheduleChecker.Fault;
import io.moegating.cluster.schedule.ScheduleChecker.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** On these links a byte takes 1 us, and the latency is 1 us. */
class ScheduleCheckerTest {
  private static final Topology LINE =
      Topology.builder("line", 3).connect(0, 1, 1e6, 1e-6).connect(1, 2, 1e6, 1e-6).build();
  private static final Problem BROADCAST = Problem.of(LINE, Collective.BROADCAST, 10);
  private static final Problem ALLREDUCE = Problem.of(LINE, Collective.ALLREDUCE, 10);
  private static final List<Chunk> WHOLE = List.of(new Chunk(0, ALL, 10));
  private static final List<Chunk> HALVES = List.of(new Chunk(0, ALL, 5), new Chunk(0, ALL, 5));
  private static final List<Chunk> SUM = List.of(new Chunk(ALL, ALL, 10));

  /** Node 3 is the switch, and its link to device 2 is twice as fast. */
  private static Problem star() {
    Topology.Builder builder = Topology.builder("star", 3);
    int hub = builder.addSwitch("hub", true);
    builder.link(0, hub, 1e6, 1e-6).link(hub, 1, 1e6, 1e-6).link(hub, 2, 2e6, 1e-6);
    return Problem.of(builder.build(), Collective.BROADCAST, 10);
  }

  private static Send send(int chunk, int from, int to, double start) {
    return new Send(chunk, from, to, start, HELD, false);
  }

  private static Send add(int from, int to, double start) {
    return new Send(0, from, to, start, HELD, true);
  }

  private static Send fromHub(int to, double start, int feed) {
    return new Send(0, 3, to, start, feed, false);
  }

  private static Verdict check(Problem problem, List<Chunk> chunks, double finish, Send... sends) {
    return ScheduleChecker.check(problem, new Schedule(chunks, List.of(sends), finish));
  }

  private static void assertValid(Verdict verdict) {
    assertTrue(verdict.isValid(), verdict::toString);
  }

  private static void assertFault(Fault fault, String words, Verdict verdict) {
    assertEquals(Optional.of(fault), verdict.fault(), verdict::toString);
    assertTrue(verdict.toString().contains(words), verdict::toString);
  }

  @Test
  void aChunkMayLeaveOnArrivalAndNotBefore() {
    assertValid(check(BROADCAST, WHOLE, 22, send(0, 1, 2, 11), send(0, 0, 1, 0)));
    assertFault(
        Fault.NOT_HELD,
        "device1 -> device2",
        check(BROADCAST, WHOLE, 21.9999, send(0, 0, 1, 0), send(0, 1, 2, 10.9999)));
    assertFault(Fault.NOT_HELD, "send 0", check(BROADCAST, WHOLE, 11, send(0, 1, 2, 0)));
  }

  @Test
  void sendsMayTouchOnALinkButNotOverlap() {
    Send[] sends = {send(0, 0, 1, 0), send(1, 0, 1, 5), send(0, 1, 2, 6), send(1, 1, 2, 11)};
    assertValid(check(BROADCAST, HALVES, 17, sends));
    sends[1] = send(1, 0, 1, 4.9999);
    assertFault(Fault.OVERFULL_LINK, "until 5.0", check(BROADCAST, HALVES, 17, sends));
  }

  @Test
  void rejectsAnExtraSendOverAnAbsentLink() {
    for (int to : new int[] {2, 0, 9, -1}) {
      assertFault(
          Fault.ABSENT_LINK,
          "node 0 to node " + to,
          check(BROADCAST, WHOLE, 22, send(0, 0, 1, 0), send(0, 1, 2, 11), send(0, 0, to, 0)));
    }
  }

  @Test
  void rejectsAMissingDeliveryAWrongFinishAndOtherData() {
    Send[] sends = {send(0, 0, 1, 0), send(0, 1, 2, 11)};
    assertFault(Fault.MISSING_DELIVERY, "device2", check(BROADCAST, WHOLE, 11, sends[0]));
    assertFault(Fault.WRONG_FINISH, "22.0", check(BROADCAST, WHOLE, 21, sends));
    assertFault(Fault.WRONG_FINISH, "22.0", check(BROADCAST, WHOLE, Double.NaN, sends));
    assertFault(Fault.WRONG_CHUNKS, "5.000", check(BROADCAST, HALVES.subList(0, 1), 22, sends));
    assertFault(Fault.WRONG_CHUNKS, "from all", check(BROADCAST, SUM, 22, sends));
  }

  @Test
  void rejectsNumbersOutOfRange() {
    assertFault(Fault.MALFORMED, "no chunk 1", check(BROADCAST, WHOLE, 1, send(1, 0, 1, 0)));
    assertFault(Fault.MALFORMED, "-1.0", check(BROADCAST, WHOLE, 1, send(0, 0, 1, -1)));
    assertFault(Fault.MALFORMED, "NaN", check(BROADCAST, WHOLE, 1, send(0, 0, 1, Double.NaN)));
    assertFault(
        Fault.MALFORMED, "feed", check(BROADCAST, WHOLE, 1, new Send(0, 0, 1, 0, 0, false)));
    assertFault(Fault.MALFORMED, "feed, 7", check(star(), WHOLE, 1, fromHub(1, 1, 7)));
  }

  @Test
  void aSumNeedsEveryPartExactlyOnce() {
    Send[] sends = {add(0, 1, 0), add(2, 1, 0), send(0, 1, 0, 11), send(0, 1, 2, 11)};
    assertValid(check(ALLREDUCE, SUM, 22, sends));
    sends[3] = add(1, 2, 11);
    assertFault(Fault.WRONG_REDUCTION, "device2 a second time", check(ALLREDUCE, SUM, 22, sends));
    sends[3] = send(0, 1, 2, 10);
    assertFault(
        Fault.WRONG_REDUCTION, "lacks the part of device0", check(ALLREDUCE, SUM, 22, sends));
    assertFault(
        Fault.WRONG_REDUCTION, "no sum", check(BROADCAST, WHOLE, 22, add(0, 1, 0), add(1, 2, 11)));
  }

  @Test
  void acceptsAnExchangeThatNoSolverHereMakes() {
    Topology pair = Topology.builder("pair", 2).connect(0, 1, 1e6, 1e-6).build();
    Problem problem = Problem.of(pair, Collective.ALLREDUCE, 10);
    assertValid(check(problem, SUM, 11, add(0, 1, 0), add(1, 0, 0)));
  }

  /** Each link of the ring first forwards a chunk that is stuck behind the link before it. */
  @Test
  void findsADeadlockThroughTheOrderOnLinks() {
    Topology.Builder ring = Topology.builder("ring", 3);
    List<Chunk> chunks = new ArrayList<>();
    List<Send> sends = new ArrayList<>();
    for (int device = 0; device < 3; device++) {
      ring.link(device, (device + 1) % 3, 1e6, 1e-6);
      chunks.add(new Chunk(device, ALL, 10));
      sends.add(send((device + 2) % 3, device, (device + 1) % 3, 0));
      sends.add(send(device, device, (device + 1) % 3, 10));
    }
    Problem problem = Problem.of(ring.build(), Collective.ALLGATHER, 30);
    assertFault(Fault.DEADLOCK, "6 sends", check(problem, chunks, 21, sends.toArray(Send[]::new)));
  }

  @Test
  void aSecondCopyThatComesBackIsNoDeadlock() {
    assertValid(
        check(BROADCAST, WHOLE, 33, send(0, 0, 1, 0), send(0, 1, 2, 11), send(0, 2, 1, 22)));
    assertFault(
        Fault.DEADLOCK,
        "2 sends",
        check(BROADCAST, WHOLE, 22, send(0, 1, 2, 0), send(0, 2, 1, 11)));
  }

  @Test
  void aSwitchCutsThroughCopiesAndWaitsOnlyAsItMay() {
    Send[] sends = {send(0, 0, 3, 0), fromHub(1, 1, 0), fromHub(2, 6, 0)};
    assertValid(check(star(), WHOLE, 12, sends));
    assertFault(
        Fault.SWITCH_MISUSED, "a copy", check(star().withoutSwitchCopies(), WHOLE, 12, sends));
    sends[2] = fromHub(2, 5, 0);
    assertFault(Fault.NOT_HELD, "ahead of its feed", check(star(), WHOLE, 12, sends));
    sends[2] = fromHub(2, 6, HELD);
    assertFault(Fault.NOT_HELD, "no feed", check(star(), WHOLE, 12, sends));
    sends[2] = fromHub(2, 8, 0);
    assertFault(Fault.SWITCH_MISUSED, "no queue", check(star(), WHOLE, 14, sends));
    assertEquals(10, check(star().withQueues(Queues.ALL), WHOLE, 14, sends).queueBytes());
  }

  @Property(tries = 100, seed = "13")
  void losingAnyOneSendIsNoticed(@ForAll long seed) {
    Problem problem = RandomProblems.of(seed, 5);
    Schedule schedule = Scheduler.create().withTimeLimit(Duration.ZERO).solve(problem).schedule();
    int lost = Math.floorMod(seed, schedule.sends().size());
    List<Send> sends = new ArrayList<>();
    for (Send send : schedule.sends()) {
      int feed = send.feed() == lost ? HELD : send.feed() - (send.feed() > lost ? 1 : 0);
      sends.add(
          new Send(send.chunk(), send.from(), send.to(), send.startMicros(), feed, send.adds()));
    }
    sends.remove(lost);
    Verdict verdict =
        ScheduleChecker.check(
            problem, new Schedule(schedule.chunks(), sends, schedule.finishMicros()));
    assertFalse(verdict.isValid() || verdict.fault().equals(Optional.of(Fault.WRONG_FINISH)));
  }
}
