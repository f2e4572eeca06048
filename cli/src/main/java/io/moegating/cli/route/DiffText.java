package io.moegating.cli.route;

import io.moegating.analysis.routes.Choices;
import io.moegating.analysis.routes.Diff;
import io.moegating.analysis.routes.Diff.Finding;
import io.moegating.analysis.routes.Tally;
import io.moegating.analysis.routes.Verdict;
import io.moegating.formats.internal.Text;
import io.moegating.formats.internal.routing.Layers;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The sentences about a comparison that the summary and the page share. */
final class DiffText {
  private static final int EXPERTS_SHOWN = 8;

  private DiffText() {}

  /** Three digits, so that a small share does not show as none. */
  static String percent(double share) {
    return BigDecimal.valueOf(100 * share)
            .round(new MathContext(3))
            .stripTrailingZeros()
            .toPlainString()
        + "%";
  }

  static String headline(Diff diff) {
    int layers = diff.tallies().size();
    String tokens = Text.count(diff.tokens(), "token");
    String pairs = Text.count(diff.sum(Tally::tokens), "pair") + " of token and layer";
    if (diff.isSame()) {
      return "Same: " + tokens + (layers > 1 ? " over " + layers + " layers, or " + pairs : "");
    }
    long parted = diff.sum(Tally::firstPartings);
    return Text.format(
            "Different: %,d of %s%s (%s)",
            parted,
            tokens,
            diff.mismatches().isEmpty() ? "" : " that both have",
            percent((double) parted / (double) Math.max(1, diff.tokens())))
        + (layers > 1
            ? Text.format(
                ", in %,d of %s (%s)", diff.sum(Tally::different), pairs, percent(diff.rate()))
            : "");
  }

  /** Such as " in layers 3-5", or nothing if the files have no layers. */
  static String in(List<Tally> layers, Diff diff) {
    return diff.hasLayers()
        ? " in " + Layers.describe(layers.stream().map(Tally::layer).toList())
        : "";
  }

  static String place(Finding finding, Diff diff) {
    Diff.Where where = finding.where();
    return (diff.hasLayers() ? "layer " + where.layer() + ", " : "")
        + (diff.sequences().size() > 1
            ? "sequence " + where.sequence() + ", position " + where.position()
            : "token " + where.token());
  }

  static String describe(Finding finding) {
    if (!finding.expertsDiffer()) {
      return "the same experts, with weights " + Text.brief(finding.weightGap()) + " apart";
    }
    Verdict verdict = finding.verdict();
    return side("A", finding.a(), finding.b())
        + ", "
        + side("B", finding.b(), finding.a())
        + (verdict == null ? "" : ": " + describe(verdict));
  }

  private static String side(String name, Choices own, Choices other) {
    if (own.experts().isEmpty()) {
      return name + " is padding";
    }
    List<Integer> extra = new ArrayList<>(own.experts());
    other.experts().forEach(extra::remove);
    boolean repeats = Set.copyOf(own.experts()).size() < own.experts().size();
    return name
        + " has "
        + (extra.isEmpty() ? "no other" : "[" + Text.some(extra, EXPERTS_SHOWN) + "]")
        + (repeats ? " and repeats an expert" : "");
  }

  private static String describe(Verdict verdict) {
    double gap = verdict.gap();
    String gapText = Double.isFinite(gap) ? " (gap " + Text.brief(gap) + ")" : "";
    if (verdict.isNearTie()) {
      return gap == 0 ? "an exact tie" : "a near tie" + gapText;
    }
    if (verdict.followsFromLogits()) {
      return "each follows its own logits" + gapText;
    }
    if (verdict.followsFromBias()) {
      return "each follows its own bias" + gapText;
    }
    if (verdict.ownMarginOfB() != null) {
      return verdict.supportsA()
          ? "B goes against its own logits"
          : verdict.bFollowsItsOwn()
              ? "A goes against its own logits"
              : "each goes against its own logits";
    }
    return "not a tie, the logits agree with "
        + (verdict.supportsA() ? "A" : verdict.supportsB() ? "B" : "neither")
        + gapText;
  }
}
