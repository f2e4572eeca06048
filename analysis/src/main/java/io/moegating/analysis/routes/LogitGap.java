package io.moegating.analysis.routes;

/** How far apart two sides' logits are in one layer. */
public final class LogitGap {
  private static final int LEAST_TOKENS = 10;

  /** Above what float32 drifts by, and below what any 16-bit type does. */
  private static final double FLOAT32_DRIFT = 1e-4;

  private static final class Squares {
    double ofGaps;
    double ofLogits;
    long tokens;

    void add(Squares other) {
      ofGaps += other.ofGaps;
      ofLogits += other.ofLogits;
      tokens++;
    }

    double relativeGap() {
      return ofGaps == 0 ? 0 : Math.sqrt(ofGaps / ofLogits);
    }
  }

  private final Squares all = new Squares();
  private final Squares routedAlike = new Squares();
  private double largest;
  private long finite;
  private long notFinite;

  /** {@code wasRoutedAlike} if the token had the same experts in every layer before. */
  void add(float[] ofA, float[] ofB, boolean wasRoutedAlike) {
    Squares ofToken = new Squares();
    for (int expert = 0; expert < ofA.length; expert++) {
      add(ofA[expert], ofB[expert], ofToken);
    }
    all.add(ofToken);
    if (wasRoutedAlike) {
      routedAlike.add(ofToken);
    }
  }

  private void add(double x, double y, Squares squares) {
    double gap = Double.compare(x, y) == 0 ? 0 : Math.abs(x - y);
    if (Double.isFinite(gap)) {
      largest = Math.max(largest, gap);
      squares.ofGaps += gap * gap;
      squares.ofLogits += Double.isFinite(x) ? (x * x + y * y) / 2 : 0;
      finite++;
    } else {
      notFinite++;
    }
  }

  public double largest() {
    return largest;
  }

  public double rootMeanSquare() {
    return Math.sqrt(all.ofGaps / (double) Math.max(1, finite));
  }

  /**
   * The distance between the logits over their size, both as root mean squares. A token that once
   * went to other experts has other logits ever after, so it counts only if too few others remain.
   */
  public double drift() {
    return isOfAllTokens() ? driftOfAllTokens() : routedAlike.relativeGap();
  }

  public boolean isWithinFloat32() {
    return drift() <= FLOAT32_DRIFT;
  }

  boolean isOfAllTokens() {
    return routedAlike.tokens < LEAST_TOKENS;
  }

  double driftOfAllTokens() {
    return all.relativeGap();
  }

  /** Logits that are NaN or infinite on one side only, which the other figures leave out. */
  public long notFinite() {
    return notFinite;
  }
}
