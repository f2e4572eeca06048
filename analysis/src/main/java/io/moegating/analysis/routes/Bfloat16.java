package io.moegating.analysis.routes;

/** The coarsest type in which engines commonly route. */
public final class Bfloat16 {
  /** The most that two neighbouring values lie apart, relative to their size. */
  public static final double STEP = 0x1p-7;

  /** Relative, like the step. */
  static final double FEW_ROUNDINGS = 2 * STEP;

  private Bfloat16() {}

  /** To the nearest, with ties to even. What would not stay finite is left as it is. */
  static float[] round(float[] values) {
    float[] rounded = new float[values.length];
    for (int at = 0; at < values.length; at++) {
      int bits = Float.floatToIntBits(values[at]);
      float nearest = Float.intBitsToFloat((bits + 0x7fff + ((bits >> 16) & 1)) & 0xffff0000);
      rounded[at] = Float.isFinite(nearest) ? nearest : values[at];
    }
    return rounded;
  }
}
