package io.moegating.golden;

import static org.junit.jupiter.api.Assertions.fail;

import org.junit.jupiter.api.Test;

/**
 * The steps of reciprocal() in native/cuda/arithmetic.cuh, on every fraction and every estimate
 * that a chip may give. The exponent only scales them, since no value comes near a denormal.
 */
class CudaReciprocalTest {
  private static final int FRACTION = 0x7FFFFF;

  @Test
  void anyEstimateWithinTwoUlpEndsCorrectlyRounded() {
    for (int fraction = 0; fraction <= FRACTION; fraction++) {
      float x = Float.intBitsToFloat(Float.floatToRawIntBits(1) | fraction);
      int exact = Float.floatToRawIntBits(1 / x);
      for (int error = -2; error <= 2; error++) {
        float refined = newtonStep(x, newtonStep(x, Float.intBitsToFloat(exact + error)));
        if ((Float.floatToRawIntBits(refined) | (fraction == FRACTION ? 1 : 0)) != exact) {
          fail("1 / " + x + " from an estimate " + error + " ulp off");
        }
      }
    }
  }

  private static float newtonStep(float x, float estimate) {
    return Math.fma(estimate, Math.fma(-x, estimate, 1), estimate);
  }
}
