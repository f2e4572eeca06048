package io.moegating.cli.route;

import io.moegating.analysis.routes.Diff;
import io.moegating.analysis.routes.LogitGap;
import io.moegating.analysis.routes.Suspect;
import io.moegating.analysis.routes.Tally;
import io.moegating.formats.internal.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Tells the reader where to look first, given the logits of both sides. */
final class SuspectText {
  private SuspectText() {}

  static List<String> of(Diff diff) {
    return diff.suspect().map(suspect -> describe(suspect, diff)).orElseGet(() -> none(diff));
  }

  private static List<String> describe(Suspect suspect, Diff diff) {
    List<String> lines = new ArrayList<>(describeStep(suspect, diff));
    if (suspect.mayBeRounding()) {
      lines.add(
          "This may be no bug, since rounding to 16 bits can give as much. Compare in one precision to be sure.");
    }
    return lines;
  }

  private static List<String> describeStep(Suspect suspect, Diff diff) {
    String in = DiffText.in(List.of(suspect.tally()), diff) + ": ";
    return switch (suspect.step()) {
      case LOGITS -> List.of("Look first at the logits" + in + jump(suspect), where(suspect));
      case BIAS -> List.of("Look first at the bias" + in + "the sides do not use the same one.");
      case CHOICE ->
          List.of(
              "Look first at the choice of experts"
                  + in
                  + "it does not follow from the logits and the rules.");
      case WEIGHTS ->
          List.of(
              "Look first at the routing weights"
                  + in
                  + "they differ by more than the logits explain.");
    };
  }

  private static String jump(Suspect suspect) {
    LogitGap gap = Objects.requireNonNull(suspect.tally().logitGap());
    if (gap.notFinite() > 0) {
      return "some are NaN or infinite on one side only.";
    }
    return Text.format(
        "they drift by %s, %s.",
        DiffText.percent(gap.drift()),
        suspect.before() == null
            ? "which is more than rounding to 16 bits gives"
            : "against at most " + DiffText.percent(suspect.driftBefore()) + " before");
  }

  private static String where(Suspect suspect) {
    Tally before = suspect.before();
    return before == null
        ? "That points to the router's projection, or to anything before it, such as other tokens."
        : Text.format(
            "That points to what runs between the routers of layers %d and %d: weighting, experts, attention, norms or the projection.",
            before.layer(), suspect.tally().layer());
  }

  private static List<String> none(Diff diff) {
    Optional<Tally> first =
        diff.tallies().stream().filter(tally -> tally.logitGap() != null).findFirst();
    if (first.isEmpty()) {
      return List.of();
    }
    LogitGap gap = Objects.requireNonNull(first.get().logitGap());
    if (gap.isWithinFloat32()) {
      return diff.isSame() ? List.of() : List.of("No layer stands out from rounding.");
    }
    return List.of(
        Text.format(
            "No layer stands out, but the logits differ from the start: they drift by %s%s.",
            DiffText.percent(gap.drift()), DiffText.in(List.of(first.get()), diff)),
        "If the sides ran in one precision, look first at that router's projection and at all before it.",
        "If they ran in two, rounding gives that much, and could hide a small bug.");
  }
}
