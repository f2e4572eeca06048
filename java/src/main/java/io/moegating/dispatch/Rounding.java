package io.moegating.dispatch;

/** Rounds float32 to 16 bits: to the nearest, with ties to even. A NaN stays a NaN. */
final class Rounding {
  private static final short BFLOAT16_NAN = 0x7FC0;
  private static final short FLOAT16_NAN = 0x7E00;
  private static final int FLOAT16_INFINITY = 0x7C00;
  private static final int FLOAT16_SIGN = 0x8000;
  private static final float FLOAT16_LEAST_NORMAL = 0x1p-14f;

  /** The difference of the two types' exponent biases, where a float32 keeps its exponent. */
  private static final int FLOAT16_REBIAS = (127 - 15) << 23;

  private Rounding() {}

  static short toBfloat16(float value) {
    return Float.isNaN(value) ? BFLOAT16_NAN : (short) dropBits(Float.floatToRawIntBits(value), 16);
  }

  static short toFloat16(float value) {
    if (Float.isNaN(value)) {
      return FLOAT16_NAN;
    }
    float magnitude = Math.abs(value);
    int bits =
        magnitude < FLOAT16_LEAST_NORMAL
            ? (int) Math.rint(magnitude * 0x1p24f)
            : dropBits(Float.floatToRawIntBits(magnitude) - FLOAT16_REBIAS, 13);
    int sign = (Float.floatToRawIntBits(value) >>> 16) & FLOAT16_SIGN;
    return (short) (sign | Math.min(bits, FLOAT16_INFINITY));
  }

  /** A carry out of the fraction raises the exponent, which is the right result. */
  private static int dropBits(int bits, int count) {
    int belowHalf = (1 << (count - 1)) - 1;
    int lastKept = (bits >>> count) & 1;
    return (bits + belowHalf + lastKept) >>> count;
  }
}
