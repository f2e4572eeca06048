package io.moegating.analysis.routes;

import org.jspecify.annotations.Nullable;

/** How many of one layer's tokens differ, and how. */
public final class Tally {
  /** How many experts each side gives a token. */
  public record OtherK(int ofA, int ofB) {}

  private final int layer;
  private final long tokensInStretch;
  private final long[] byStretch;
  long tokens;
  double largestWeightGap;
  @Nullable LogitGap logitGap;
  @Nullable BiasChange biasChange;
  @Nullable Cause choiceCause;
  @Nullable Cause weightCause;
  @Nullable StrayWeights strayWeights;
  private @Nullable OtherK otherK;
  private long tokensWithOtherK;
  private long otherExperts;
  private long otherWeights;
  private long nearTies;
  private long fromLogits;
  private long fromBias;
  private long unexplained;
  private long firstPartings;
  private double largestGap;
  private double largestUnexplainedGap;

  Tally(int layer, int stretches, long tokensInStretch) {
    this.layer = layer;
    this.tokensInStretch = tokensInStretch;
    byStretch = new long[stretches];
  }

  /** {@code index} counts the tokens that are compared. */
  void add(long index, boolean expertsDiffer, boolean isFirst, @Nullable Verdict verdict) {
    byStretch[(int) (index / tokensInStretch)]++;
    otherExperts += expertsDiffer ? 1 : 0;
    otherWeights += expertsDiffer ? 0 : 1;
    firstPartings += isFirst ? 1 : 0;
    if (verdict != null) {
      nearTies += verdict.isNearTie() ? 1 : 0;
      fromLogits += verdict.followsFromLogits() ? 1 : 0;
      fromBias += verdict.followsFromBias() ? 1 : 0;
      largestGap =
          Double.isFinite(verdict.gap()) ? Math.max(largestGap, verdict.gap()) : largestGap;
      if (verdict.isUnexplained()) {
        unexplained++;
        largestUnexplainedGap = Math.max(largestUnexplainedGap, verdict.ownGap());
      }
    }
  }

  /** How many experts a token has on each side, where padding has none. */
  void addCounts(int ofA, int ofB) {
    if (ofA != ofB && ofA > 0 && ofB > 0) {
      otherK = otherK == null ? new OtherK(ofA, ofB) : otherK;
      tokensWithOtherK += otherK.ofA == ofA && otherK.ofB == ofB ? 1 : 0;
    }
  }

  public int layer() {
    return layer;
  }

  public long tokens() {
    return tokens;
  }

  public long otherExperts() {
    return otherExperts;
  }

  public long otherWeights() {
    return otherWeights;
  }

  public long different() {
    return otherExperts + otherWeights;
  }

  public double rate() {
    return (double) different() / (double) Math.max(1, tokens);
  }

  public long nearTies() {
    return nearTies;
  }

  /** Tokens on which each side follows its own logits, and those differ by more than a near tie. */
  public long fromLogits() {
    return fromLogits;
  }

  /** Tokens on which each side follows its own logits, and which the sides' biases part. */
  public long fromBias() {
    return fromBias;
  }

  /** Tokens whose experts differ, and which neither the logits nor the biases account for. */
  public long unexplained() {
    return unexplained;
  }

  /** Tokens that differ in no earlier layer. */
  public long firstPartings() {
    return firstPartings;
  }

  /** The largest finite {@link Verdict#gap}. */
  public double largestGap() {
    return largestGap;
  }

  /** The most that one of the {@link #unexplained} choices goes against its side's logits. */
  public double largestUnexplainedGap() {
    return largestUnexplainedGap;
  }

  /** The tokens that differ in each of some equal stretches of the compared tokens. */
  public long[] byStretch() {
    return byStretch.clone();
  }

  public long tokensInStretch() {
    return tokensInStretch;
  }

  /** Null unless both sides have logits. */
  public @Nullable LogitGap logitGap() {
    return logitGap;
  }

  /** Null unless most of the tokens show it. */
  public @Nullable OtherK otherK() {
    return 2 * tokensWithOtherK > tokens ? otherK : null;
  }

  /** Null unless it parts some tokens. */
  public @Nullable BiasChange biasChange() {
    return biasChange;
  }

  public @Nullable Cause choiceCause() {
    return choiceCause;
  }

  public @Nullable Cause weightCause() {
    return weightCause;
  }

  /** Null where {@link #weightCause} says why they stray. */
  public @Nullable StrayWeights strayWeights() {
    return strayWeights;
  }
}
