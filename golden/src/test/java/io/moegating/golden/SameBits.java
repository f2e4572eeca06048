package io.moegating.golden;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.moegating.Routing;

/** JUnit compares floats by their bits, so -0 differs from +0 here. */
final class SameBits {
  private SameBits() {}

  static void assertSame(Batch batch, Routing expected, Routing actual, boolean withScores) {
    for (int token = 0; token < batch.tokens; token++) {
      String where = "token " + token + " of " + batch;
      assertRow(expected, token, actual, token, where);
      for (int expert = 0; withScores && expert < batch.spec.experts(); expert++) {
        assertEquals(expected.score(token, expert), actual.score(token, expert), where);
      }
    }
  }

  static void assertRow(Routing expected, int row, Routing actual, int actualRow, String where) {
    assertArrayEquals(expected.experts(row), actual.experts(actualRow), "ids of " + where);
    assertArrayEquals(expected.weights(row), actual.weights(actualRow), "weights of " + where);
  }
}
