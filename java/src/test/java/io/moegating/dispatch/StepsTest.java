package io.moegating.dispatch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.GateSpec;
import io.moegating.Logits;
import io.moegating.Routing;
import io.moegating.training.BalanceLoss;
import io.moegating.training.BiasUpdate;
import io.moegating.training.WeightGradient;
import io.moegating.training.ZLoss;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Refusals and corners. The golden module holds the steps to plain code on random batches. */
class StepsTest {
  private final GateSpec spec = GateSpec.of(4, 2);
  private final float[] values = new float[8];
  private final Logits logits = Logits.of(values, 2, 4);
  private final int[] ids = {0, 1, 0, 3};
  private final float[] weights = {0.6f, 0.4f, 0.7f, 0.3f};
  private final Routing routing = Routing.of(ids, weights, 2);
  private final LiveTokens live = LiveTokens.of(2);
  private final ExpertMap map = ExpertMap.of(new int[] {0, 1, 2, 3, 0, 0}, 4, 2);
  private final DispatchOrder order = DispatchOrder.allocate(4, 2, 2, 1);

  static void assertRefused(String message, Executable call) {
    String actual = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(actual.contains(message), actual);
  }

  private List<Executable> stepsThatReadIds() {
    return List.of(
        () -> ExpertCounts.count(routing, live, new int[4]),
        () -> order.build(routing, live),
        () -> ExpertFactors.apply(routing, live, new float[4]),
        () -> SharedExperts.append(routing, live, 4, 1, Routing.allocate(3, 3)),
        () -> Capacity.byPosition(4).apply(routing, live, 0, routing),
        () -> Capacity.byWeight(4, 3, 2).apply(routing, live, 0, routing),
        () -> map.assign(routing, live, 1, routing),
        () -> ExpertMap.of(new int[] {0, 1, 2, 3}, 4, 2).countSent(routing, live, new int[2]),
        () -> Replay.of(spec, false).weigh(logits, routing, live),
        () -> WeightGradient.of(spec).addGradient(logits, routing, live, weights, new float[12]));
  }

  @Test
  void aStrayIdIsRefusedBeforeAnythingIsWritten() {
    for (int stray : new int[] {4, -2}) {
      ids[3] = stray;
      for (Executable step : stepsThatReadIds()) {
        assertRefused("the id of token 1, rank 1 is " + stray + ", but must be 0 to 3", step);
        assertArrayEquals(new int[] {0, 1, 0, stray}, ids);
        assertArrayEquals(new float[] {0.6f, 0.4f, 0.7f, 0.3f}, weights);
      }
    }
  }

  @Test
  void paddingMayHoldAnyIds() throws Throwable {
    live.set(2, 1);
    for (Executable step : stepsThatReadIds()) {
      ids[2] = 99;
      step.execute();
    }
    ids[2] = 99;
    map.assign(routing, live, 0, routing);
    assertEquals(-1, ids[2]);
  }

  @Test
  void aBatchLargerThanItsMemoryIsRefused() {
    live.set(3);
    stepsThatReadIds().forEach(step -> assertRefused("holds is 2, but must be at least 3", step));
    assertRefused("tokens x k is 6", () -> order.build(Routing.allocate(3, 2), live));
    assertRefused("the length of mask is 2", () -> live.set(3, new boolean[2]));
    assertRefused("liveCount is 4", () -> live.set(3, 4));
    assertRefused("tokens x k is 4294967294", () -> DispatchOrder.maxRows(4, -1 >>> 1, 2, 1));
  }

  @Test
  void aRefusedOrderIsEmpty() {
    order.build(routing, live);
    ids[3] = 4;
    assertRefused("is 4", () -> order.build(routing, live));
    assertEquals(List.of(0, 0, 0), List.of(order.tokens(), order.rows(), order.count(0)));
  }

  @Test
  void overlapsAreRefused() {
    int[] sharedIds = new int[8];
    float[] sharedWeights = new float[8];
    Routing narrow = Routing.of(sharedIds, sharedWeights, 2);
    Routing wide = Routing.of(sharedIds, sharedWeights, 3);
    assertRefused("overlap", () -> SharedExperts.append(narrow, live, 4, 1, wide));
    Routing shifted = Routing.of(IntBuffer.wrap(sharedIds, 1, 4), FloatBuffer.allocate(4), 2);
    assertRefused("overlap", () -> map.assign(narrow, live, 0, shifted));
    assertRefused("apart", () -> ZLoss.of(spec).addGradient(logits, live, 1, values));
    assertRefused("twice", () -> DispatchOrder.of(new int[4], new int[5], ids, ids, 1));
    assertRefused("twice", () -> DeviceOrder.of(64, 128, 256, 256, 4, 1));
    assertRefused("counts and offsets overlap", () -> DeviceOrder.of(80, 64, 256, 512, 4, 1));

    order.build(routing, live);
    HiddenStates hidden = HiddenStates.of(values, 2);
    assertRefused("overlap", () -> order.gather(hidden, HiddenStates.of(values, 2)));
    assertRefused("rows of out", () -> order.gather(hidden, HiddenStates.of(new float[7], 2)));
    assertRefused("width of out", () -> order.gather(hidden, HiddenStates.of(new float[12], 3)));
  }

  @Test
  void badSettingsAreRefused() {
    assertRefused("expert 2 is in no slot", () -> ExpertMap.of(new int[] {0, 1, 1}, 3, 1));
    assertRefused("slotToExpert[1] is 2", () -> ExpertMap.of(new int[] {0, 2}, 2, 1));
    assertRefused("devices is 2", () -> ExpertMap.of(new int[] {0, 1, 1}, 2, 2));
    assertRefused("factor is NaN", () -> Capacity.limit(Double.NaN, 1, 1, 1));
    float[] factors = {1, 1, Float.NaN, 1};
    assertRefused("factors[2] is NaN", () -> ExpertFactors.apply(routing, live, factors));
    assertRefused("rate is -1.0", () -> BiasUpdate.apply(new int[4], -1, new float[4]));
    assertRefused(
        "the length of counts is 3, but must be 4",
        () -> BalanceLoss.of(spec).value(logits, live, new int[3]));
  }

  @Test
  void theLimitRoundsUpButNotForADoublesError() {
    assertEquals(3, Capacity.limit(1.25, 9, 2, 8));
    assertEquals(11, Capacity.limit(1.1, 100, 1, 10));
  }

  @Test
  void theWorstIdsFillMaxRowsExactly() {
    DispatchOrder blocked = DispatchOrder.allocate(4, 2, 2, 16);
    ids[2] = 2;
    blocked.build(routing, live);
    assertEquals(64, blocked.rows());
    assertEquals(64, DispatchOrder.maxRows(4, 2, 2, 16));
  }

  @Test
  void batchesOfOneTokenTakeTurns() {
    Routing slots = Routing.allocate(1, 2);
    int[] taken = new int[4];
    for (int turn = 0; turn < taken.length; turn++) {
      map.assign(routing, live.set(1), turn, slots);
      taken[turn] = slots.expert(0, 0);
    }
    assertArrayEquals(new int[] {0, 4, 5, 0}, taken);
  }

  @Test
  void threadsShareSteps() {
    Capacity capacity = Capacity.byWeight(4, 500, 2);
    IntStream.range(0, 400)
        .parallel()
        .forEach(
            tokens -> {
              Routing own = Routing.allocate(tokens, 2);
              LiveTokens all = LiveTokens.of(tokens);
              assertEquals(tokens, capacity.apply(own, all, tokens, own));
              map.assign(own, all, 0, own);
              int[] load = new int[map.slots()];
              ExpertCounts.count(own, all, load);
              assertEquals(tokens / 3, load[5]);
            });
  }
}
