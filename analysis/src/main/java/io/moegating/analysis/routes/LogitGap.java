package io.moegating.analysis.routes;

import io.moegating.formats.internal.routing.LogitFeed;
import java.util.function.IntPredicate;

/** How far apart two sides' logits are in one layer. */
public final class LogitGap {
  private static final int LEAST_TOKENS = 10;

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

  /** {@code wasRoutedAlike} says whether a token had the same experts in every layer before. */
  void add(LogitFeed a, LogitFeed b, int tokens, int experts, IntPredicate wasRoutedAlike) {
    float[] ofA = new float[experts];
    float[] ofB = new float[experts];
    for (int token = 0; token < tokens; token++) {
      a.copyRow(token, ofA);
      b.copyRow(token, ofB);
      Squares ofToken = new Squares();
      for (int expert = 0; expert < experts; expert++) {
        add(ofA[expert], ofB[expert], ofToken);
      }
      all.add(ofToken);
      if (wasRoutedAlike.test(token)) {
        routedAlike.add(ofToken);
      }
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
