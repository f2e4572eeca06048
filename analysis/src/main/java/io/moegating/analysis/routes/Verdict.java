package io.moegating.analysis.routes;

import io.moegating.analysis.routes.LayerPairs.Pair;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.routing.Layer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the logits say of a token whose experts differ. The margins, as {@link Margins} defines
 * them, are by A's logits, or by B's if only those are known.
 *
 * @param ownMarginOfB by B's logits, if both sides' are known
 * @param needsOwnBias whether B's choice would go against B's logits, if B had A's bias
 */
public record Verdict(
    double marginOfA,
    double marginOfB,
    @Nullable Double ownMarginOfB,
    boolean needsOwnBias,
    double nearTie) {
  /** Empty if neither side has logits for that layer. */
  static Optional<Verdict> of(
      Pair pair, Side a, Side b, Diff.Where where, int token, double nearTie) throws FileException {
    ChoiceScorer byA = scorer(a, pair.a(), where.token());
    ChoiceScorer byB = scorer(b, pair.b(), where.tokenOfB());
    ChoiceScorer judge = byA == null ? byB : byA;
    if (judge == null) {
      return Optional.empty();
    }
    List<Integer> ofB = b.choices(token).experts();
    double marginOfA = judge.marginOf(a.choices(token).experts());
    double marginOfB = judge.marginOf(ofB);
    if (byA == null || byB == null) {
      return Optional.of(new Verdict(marginOfA, marginOfB, null, false, nearTie));
    }
    double own = byB.marginOf(ofB);
    boolean needsOwnBias = byB.takeBiasOf(byA).marginOf(ofB) < -nearTie;
    return Optional.of(new Verdict(marginOfA, marginOfB, own, needsOwnBias, nearTie));
  }

  private static @Nullable ChoiceScorer scorer(Side side, Layer layer, long token)
      throws FileException {
    SideLogits logits = side.logits;
    Layer ofLogits = logits == null ? null : logits.of(layer);
    return logits == null || ofLogits == null ? null : logits.at(ofLogits, token);
  }

  public boolean supportsA() {
    return marginOfA >= -nearTie;
  }

  public boolean supportsB() {
    return marginOfB >= -nearTie;
  }

  public boolean isNearTie() {
    return supportsA() && supportsB();
  }

  public boolean bFollowsItsOwn() {
    return ownMarginOfB != null && ownMarginOfB >= -nearTie;
  }

  /** Each side chose rightly from its own logits, and those differ. */
  public boolean followsFromLogits() {
    return eachFollowsItsOwn() && !needsOwnBias;
  }

  /** Each side chose rightly, but the logits alone would not have parted them. */
  public boolean followsFromBias() {
    return eachFollowsItsOwn() && needsOwnBias;
  }

  private boolean eachFollowsItsOwn() {
    return !isNearTie() && supportsA() && bFollowsItsOwn();
  }

  boolean isUnexplained() {
    return !isNearTie() && !eachFollowsItsOwn();
  }

  /** As {@link #gap}, but with B's choice held against its own logits if they are known. */
  double ownGap() {
    return ownMarginOfB == null ? gap() : 0 - Math.min(0, Math.min(marginOfA, ownMarginOfB));
  }

  /** How far the worse choice goes against the keys; infinite for one that no keys could give. */
  public double gap() {
    return 0 - Math.min(0, Math.min(marginOfA, marginOfB));
  }
}
