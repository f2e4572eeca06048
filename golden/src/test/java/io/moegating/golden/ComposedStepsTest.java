package io.moegating.golden;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.Logits;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.dispatch.Capacity;
import io.moegating.dispatch.DispatchOrder;
import io.moegating.dispatch.ExpertFactors;
import io.moegating.dispatch.ExpertMap;
import io.moegating.dispatch.HiddenStates;
import io.moegating.dispatch.LiveTokens;
import io.moegating.dispatch.Padding;
import io.moegating.dispatch.SharedExperts;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** All the serving steps in one layer, on threads that share whatever may be shared. */
class ComposedStepsTest {
  private static final int EXPERTS = 6;
  private static final int K = 2;
  private static final int MAX_TOKENS = 40;
  private static final float[] FACTORS = {1, 2, 0.5f, 3, 1, 0.25f};
  private static final int PADDING_STAGES = 5;

  private final Capacity capacity = Capacity.byWeight(EXPERTS, MAX_TOKENS, K);
  private final ExpertMap replicated =
      ExpertMap.of(new int[] {6, 0, 1, 2, 0, 6, 3, 4, 5, 0, 6, 3}, EXPERTS + 1, 3);
  private final ExpertMap plain =
      ExpertMap.of(IntStream.rangeClosed(0, EXPERTS).toArray(), EXPERTS + 1, 1);

  @Test
  void neitherPaddingNorReplicasNorBlocksChangeALiveTokensBits() {
    try (Gate gate = MoeGatingTopK.open(GateSpec.of(EXPERTS, K))) {
      IntStream.range(0, 300).parallel().forEach(seed -> compare(gate, seed));
    }
  }

  private void compare(Gate gate, int seed) {
    Random random = new Random(seed);
    int tokens = seed % (MAX_TOKENS + 1);
    boolean[] mask = new boolean[tokens];
    float[] padded = new float[tokens * EXPERTS];
    float[] packed = new float[padded.length];
    int liveCount = 0;
    for (int token = 0; token < tokens; token++) {
      mask[token] = random.nextInt(3) > 0;
      boolean isNaN = random.nextInt(8) == 0;
      for (int i = token * EXPERTS; i < (token + 1) * EXPERTS; i++) {
        padded[i] = isNaN ? Float.NaN : random.nextInt(5);
      }
      if (mask[token]) {
        System.arraycopy(padded, token * EXPERTS, packed, liveCount++ * EXPERTS, EXPERTS);
      }
    }
    LiveTokens live = LiveTokens.of(tokens).set(tokens, mask);
    float[] actual = layer(gate, padded, live, replicated, random);
    float[] expected = layer(gate, packed, LiveTokens.of(liveCount), plain, random);

    int next = 0;
    for (int token = 0; token < tokens; token++) {
      float[] row = mask[token] ? rowOf(expected, next++) : new float[EXPERTS];
      assertArrayEquals(row, rowOf(actual, token), "seed " + seed + ", token " + token);
    }
    assertEquals(liveCount, live.liveCount());
  }

  private static float[] rowOf(float[] matrix, int row) {
    return Arrays.copyOfRange(matrix, row * EXPERTS, (row + 1) * EXPERTS);
  }

  /** The hidden states serve as the logits too, and an expert adds its number to them. */
  private float[] layer(Gate gate, float[] hidden, LiveTokens live, ExpertMap map, Random random) {
    int tokens = live.tokens();
    int clearsAt = random.nextInt(PADDING_STAGES);
    Routing routed = Routing.allocate(tokens, K);
    Routing all = Routing.allocate(tokens, K + 1);
    Runnable[] steps = {
      () -> capacity.apply(routed, live, Capacity.limit(0.8, live.liveCount(), K, EXPERTS), routed),
      () -> ExpertFactors.apply(routed, live, FACTORS),
      () -> SharedExperts.append(routed, live, EXPERTS, 0.5f, all),
      () -> map.assign(all, live, random.nextInt(), all)
    };
    gate.route(Logits.of(hidden, tokens, EXPERTS), routed);
    for (int step = 0; step < steps.length; step++) {
      if (step == clearsAt) {
        Padding.clear(routed, live);
        Padding.clear(all, live);
      }
      steps[step].run();
    }

    DispatchOrder order = DispatchOrder.allocate(map.slots(), tokens, K + 1, 1 + random.nextInt(8));
    order.build(all, live);
    float[] rows = new float[order.rows() * EXPERTS];
    order.gather(HiddenStates.of(hidden, EXPERTS), HiddenStates.of(rows, EXPERTS));
    for (int slot = 0; slot < map.slots(); slot++) {
      for (int i = order.offset(slot) * EXPERTS; i < order.offset(slot + 1) * EXPERTS; i++) {
        rows[i] += map.expert(slot);
      }
    }
    float[] out = new float[tokens * EXPERTS];
    order.combine(all, HiddenStates.of(rows, EXPERTS), HiddenStates.of(out, EXPERTS));
    return out;
  }
}
