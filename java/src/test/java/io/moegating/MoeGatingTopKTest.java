package io.moegating;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class MoeGatingTopKTest {
  @Test
  void picksTheLargestLogitsAndSharesTheWeight() {
    Routing routing = MoeGatingTopK.run(new float[][] {{0, 2, 1, 3}, {5, 5, 0, 0}}, 2);
    assertArrayEquals(new int[] {3, 1}, routing.experts(0));
    assertArrayEquals(new float[] {0.7310586f, 0.2689414f}, routing.weights(0), 1e-6f);
    assertEquals(1, routing.expert(1, 1));
    assertEquals(0.5f, routing.weight(1, 1));
  }

  @Test
  void keepsEveryRowInItsPlaceAcrossManyBatches() {
    float[][] logits = new float[1001][300];
    for (int token = 0; token < logits.length; token++) {
      logits[token][token % 299] = 1;
    }
    Routing routing = MoeGatingTopK.run(logits, 3);
    for (int token = 0; token < logits.length; token++) {
      assertEquals(token % 299, routing.expert(token, 0));
    }
  }

  @Test
  void noTokensGiveAnEmptyResult() {
    assertEquals(0, MoeGatingTopK.run(new float[0][], 2).tokens());
    assertEquals(0, MoeGatingTopK.run(new float[0][], GateSpec.of(4, 2), null).tokens());
  }
}
