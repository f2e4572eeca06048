package io.moegating.golden;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.moegating.GateSpec;
import io.moegating.Logits;
import io.moegating.Routing;
import io.moegating.dispatch.LiveTokens;
import io.moegating.dispatch.Replay;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ReplayTest {
  private static Routing replayed(Batch batch, int[] ids, boolean withScores) {
    float[] weights = new float[ids.length];
    Arrays.fill(weights, Float.NaN);
    Routing routing = Routing.of(ids, weights, batch.spec.k());
    if (withScores) {
      int experts = batch.spec.experts();
      routing = routing.withScores(new float[batch.tokens * experts], experts);
    }
    Replay.of(batch.spec, batch.bias != null)
        .weigh(batch.logits(), routing, LiveTokens.of(batch.tokens));
    return routing;
  }

  @Test
  void theGatesOwnIdsGetItsBits() {
    BackendSuite.forSeeds(
        400,
        batches -> {
          Batch batch = batches.next();
          boolean withScores = batches.random().nextInt(4) == 0;
          Routing routed = batch.routeOnReference(withScores);
          Routing replayed = replayed(batch, RandomChoices.idsOf(routed), withScores);
          SameBits.assertSame(batch, routed, replayed, withScores);
        });
  }

  @Test
  void theModelsOwnIdsGetTheirWeightsInTheirOrder() throws IOException {
    for (GoldenFiles.Case model : GoldenFiles.modelCases()) {
      float[] weights = RandomChoices.weightsOf(replayed(model.batch(), model.ids(), false));
      for (int choice = 0; choice < weights.length; choice++) {
        float expected = model.weights()[choice];
        assertEquals(expected, weights[choice], 1e-5 * expected, model.name());
      }
    }
  }

  @Test
  void anyIdsGetTheWeightsOfFloat64() {
    BackendSuite.forSeeds(
        200,
        batches -> {
          GateSpec spec = batches.spec();
          Batch batch = batches.batch(spec, 3, RandomBatches.Row.NORMAL);
          Random random = batches.random();
          int[] ids = random.ints(3L * spec.k(), -1, spec.experts()).toArray();
          Routing routing = replayed(batch, ids, false);
          for (int token = 0; token < 3; token++) {
            double[] expected =
                Float64Router.weights(
                    spec, Float64Router.row(batch, token), routing.experts(token));
            for (int rank = 0; rank < spec.k(); rank++) {
              assertEquals(expected[rank], routing.weight(token, rank), 1e-5 * expected[rank]);
            }
          }
        });
  }

  @Test
  void idsFarBelowTheBestLogitStillShareTheWeightAndPaddingGetsNone() {
    Logits logits = Logits.of(new float[] {200, 1, 1, 0, 0, 0}, 2, 3);
    float[] weights = {9, 9, 9, 9};
    Routing routing = Routing.of(new int[] {2, 1, 77, 77}, weights, 2);
    Replay.of(GateSpec.of(3, 2), false).weigh(logits, routing, LiveTokens.of(2).set(2, 1));
    assertArrayEquals(new float[] {0.5f, 0.5f, 0, 0}, weights);
  }
}
