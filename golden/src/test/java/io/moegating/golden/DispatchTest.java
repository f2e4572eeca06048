package io.moegating.golden;

import static io.moegating.golden.RandomChoices.idsOf;
import static io.moegating.golden.RandomChoices.weightsOf;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.LogitType;
import io.moegating.Routing;
import io.moegating.dispatch.Capacity;
import io.moegating.dispatch.DispatchOrder;
import io.moegating.dispatch.ExpertCounts;
import io.moegating.dispatch.ExpertFactors;
import io.moegating.dispatch.ExpertMap;
import io.moegating.dispatch.HiddenStates;
import io.moegating.dispatch.Padding;
import io.moegating.dispatch.SharedExperts;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each serving step against the plainest code that could do its job. */
class DispatchTest {
  private static void forChoices(Consumer<RandomChoices> property) {
    BackendSuite.forSeeds(120, batches -> property.accept(new RandomChoices(batches.random())));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void paddingGetsWeightZeroAndNoIdOnlyOnRequest(boolean clears) {
    forChoices(
        given -> {
          Routing routing = given.routing();
          if (clears) {
            Padding.clear(routing, given.live);
          } else {
            Padding.zeroWeights(routing, given.live);
          }
          for (int choice = 0; choice < given.ids.length; choice++) {
            if (!given.isLive[choice / given.k]) {
              given.weights[choice] = 0;
              given.ids[choice] = clears ? -1 : given.ids[choice];
            }
          }
          assertHolds(given, routing);
        });
  }

  private static void assertHolds(RandomChoices expected, Routing routing) {
    assertArrayEquals(expected.ids, idsOf(routing));
    assertArrayEquals(expected.weights, weightsOf(routing));
  }

  @Test
  void theOrderGroupsLiveChoicesStablyInWholeBlocks() {
    forChoices(
        given -> {
          int room = DispatchOrder.maxRows(given.experts, given.tokens, given.k, given.blockSize);
          int[] counts = stale(given.experts);
          int[] choiceOfRow = stale(room);
          int[] rowOfChoice = stale(given.ids.length);
          DispatchOrder order =
              DispatchOrder.of(
                  counts, stale(given.experts + 1), choiceOfRow, rowOfChoice, given.blockSize);
          order.build(
              new RandomChoices(given.random, given.experts, given.tokens, given.k).routing(),
              given.live);
          order.build(given.routing(), given.live);

          int[] expectedRows = new int[given.ids.length];
          Arrays.fill(expectedRows, -1);
          int row = 0;
          for (int expert = 0; expert < given.experts; expert++) {
            assertEquals(row, order.offset(expert));
            int[] choices = given.choicesOf(expert);
            assertEquals(choices.length, order.count(expert));
            for (int choice : choices) {
              assertEquals(choice, choiceOfRow[row]);
              assertEquals(choice / given.k, order.token(row));
              expectedRows[choice] = row++;
            }
            for (; row % given.blockSize != 0; row++) {
              assertEquals(-1, order.token(row));
            }
          }
          assertEquals(row, order.rows());
          assertArrayEquals(expectedRows, rowOfChoice);

          int[] countsAlone = stale(given.experts);
          ExpertCounts.count(given.routing(), given.live, countsAlone);
          assertArrayEquals(counts, countsAlone);
        });
  }

  private static int[] stale(int length) {
    return IntStream.range(0, length).map(i -> 7 * i + 1).toArray();
  }

  @Test
  void gatherAndCombineGiveTheBitsOfAPlainLoop() {
    forChoices(
        given -> {
          int k = given.k;
          int width = given.tokens <= 2 ? 4100 : 1 + given.random.nextInt(20);
          Routing routing = given.routing();
          DispatchOrder order =
              DispatchOrder.allocate(given.experts, given.tokens, k, Math.min(3, given.blockSize));
          order.build(routing, given.live);
          FloatBuffer hidden = noise(given, given.tokens * width);
          FloatBuffer grouped = noise(given, order.rows() * width);
          FloatBuffer output = noise(given, given.tokens * width);

          order.gather(view(hidden, width), view(grouped, width));
          for (int cell = 0; cell < grouped.capacity(); cell++) {
            int token = order.token(cell / width);
            assertEquals(
                token < 0 ? 0 : hidden.get(token * width + cell % width), grouped.get(cell));
            grouped.put(cell, token < 0 ? Float.NaN : given.random.nextFloat());
          }

          order.combine(routing, view(grouped, width), view(output, width));
          for (int cell = 0; cell < output.capacity(); cell++) {
            int token = cell / width;
            float sum = 0;
            for (int rank = 0; rank < k; rank++) {
              if (given.isLive[token] && given.ids[token * k + rank] >= 0) {
                float result = grouped.get(order.row(token, rank) * width + cell % width);
                sum += given.weights[token * k + rank] * result;
              }
            }
            assertEquals(sum, output.get(cell));
          }
        });
  }

  private static HiddenStates view(FloatBuffer values, int width) {
    return HiddenStates.of(values, LogitType.FLOAT32, width);
  }

  private static FloatBuffer noise(RandomChoices given, int length) {
    FloatBuffer values =
        given.random.nextBoolean()
            ? FloatBuffer.allocate(length + 1).position(1).slice()
            : given.direct(length).asFloatBuffer();
    for (int i = 0; i < length; i++) {
      values.put(i, given.random.nextFloat());
    }
    return values;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void capacityKeepsTheEarliestOrTheHeaviest(boolean byWeight) {
    forChoices(
        given -> {
          int limit = given.random.nextInt(given.random.nextBoolean() ? 4 : 60);
          Capacity capacity =
              byWeight
                  ? Capacity.byWeight(given.experts, given.tokens, given.k)
                  : Capacity.byPosition(given.experts);
          capacity.apply(given.routing(), given.live, limit + 1, given.blank(given.k));
          Routing routing = given.routing();
          Routing out = given.random.nextBoolean() ? routing : given.blank(given.k);
          int dropped = capacity.apply(routing, given.live, limit, out);

          Comparator<Integer> best = Comparator.comparing(c -> byWeight ? -given.weights[c] : 0);
          int expected = 0;
          for (int expert = 0; expert < given.experts; expert++) {
            for (int choice :
                Arrays.stream(given.choicesOf(expert)).boxed().sorted(best).skip(limit).toList()) {
              given.ids[choice] = -1;
              given.weights[choice] = 0;
              expected++;
            }
          }
          assertEquals(expected, dropped);
          assertHolds(given, out);
        });
  }

  @Test
  void sharedExpertsFollowTheRoutedOnes() {
    forChoices(
        given -> {
          int k = given.k;
          int shared = 1 + given.random.nextInt(3);
          Routing routing = given.routing();
          if (given.random.nextBoolean()) {
            Padding.clear(routing, given.live);
          }
          Routing out = given.blank(k + shared);
          float[] weights = new float[given.tokens * shared];
          if (given.random.nextBoolean()) {
            Arrays.fill(weights, 0.4f);
            SharedExperts.append(routing, given.live, given.experts, 0.4f, out);
          } else {
            noise(given, weights.length).get(weights);
            SharedExperts.append(routing, given.live, given.experts, weights, out);
          }
          for (int token = 0; token < given.tokens; token++) {
            assertArrayEquals(routing.experts(token), Arrays.copyOf(out.experts(token), k));
            assertArrayEquals(routing.weights(token), Arrays.copyOf(out.weights(token), k));
            boolean isLive = given.isLive[token];
            boolean hasIds = isLive || routing.expert(token, 0) >= 0;
            for (int i = 0; i < shared; i++) {
              assertEquals(hasIds ? given.experts + i : -1, out.expert(token, k + i));
              assertEquals(isLive ? weights[token * shared + i] : 0, out.weight(token, k + i));
            }
          }
        });
  }

  @Test
  void eachWeightGetsItsExpertsFactor() {
    forChoices(
        given -> {
          float[] factors = new float[given.experts];
          noise(given, factors.length).get(factors);
          Routing routing = given.routing();
          ExpertFactors.apply(routing, given.live, factors);
          for (int expert = 0; expert < given.experts; expert++) {
            for (int choice : given.choicesOf(expert)) {
              given.weights[choice] *= factors[expert];
            }
          }
          assertHolds(given, routing);
        });
  }

  @Test
  void replicasShareEvenlyAndATokenTravelsOnceToEachDevice() {
    forChoices(
        given -> {
          ExpertMap map = given.map();
          Routing routing = given.routing();
          Routing out = given.random.nextBoolean() ? routing : given.blank(given.k);
          map.assign(routing, given.live, given.random.nextInt(), out);

          int[] slots = idsOf(out);
          assertArrayEquals(
              given.ids, Arrays.stream(slots).map(s -> s < 0 ? s : map.expert(s)).toArray());
          assertArrayEquals(given.weights, weightsOf(out));
          int[] load = new int[map.slots()];
          ExpertCounts.count(out, given.live, load);
          for (int expert = 0; expert < given.experts; expert++) {
            int own = expert;
            IntSummaryStatistics shares =
                IntStream.range(0, map.slots())
                    .filter(slot -> map.expert(slot) == own)
                    .map(slot -> load[slot])
                    .summaryStatistics();
            assertEquals(shares.getCount(), map.replicas(expert));
            assertTrue(shares.getMax() - shares.getMin() <= 1, shares::toString);
          }

          int[] expected = new int[map.devices()];
          for (int token = 0; token < given.tokens; token++) {
            if (given.isLive[token]) {
              Arrays.stream(out.experts(token))
                  .filter(slot -> slot >= 0)
                  .map(slot -> slot * map.devices() / map.slots())
                  .distinct()
                  .forEach(device -> expected[device]++);
            }
          }
          int[] sent = stale(map.devices());
          map.countSent(out, given.live, sent);
          assertArrayEquals(expected, sent);
        });
  }
}
