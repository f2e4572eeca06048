package io.moegating.cli.route;

import io.moegating.analysis.routes.Diff;
import io.moegating.analysis.routes.Diff.Finding;
import io.moegating.analysis.routes.Suspect;
import io.moegating.analysis.routes.Tally;
import io.moegating.formats.internal.Text;
import io.moegating.formats.internal.routing.Layers;
import java.io.PrintWriter;
import java.util.List;

/** What {@code moe diff} prints for people. */
final class DiffSummary {
  private static final int SEQUENCES_SHOWN = 5;

  /** Rounding alone seldom parts this many times more tokens than in every layer before. */
  private static final int BEYOND_NOISE = 4;

  private DiffSummary() {}

  static void print(Diff diff, List<String> notes, PrintWriter out) {
    out.println(DiffText.headline(diff));
    diff.mismatches().forEach(mismatch -> out.println("  " + mismatch));
    printExperts(diff, out);
    printWeights(diff, out);
    Text.printNotes(notes, out);
    printLayers(diff, out);
    printSequences(diff, out);
    printFindings(diff, out);
  }

  private static void printExperts(Diff diff, PrintWriter out) {
    long otherExperts = diff.sum(Tally::otherExperts);
    if (otherExperts > 0) {
      String why = diff.hasLogits() ? reasons(diff) : "--logits would say whether they nearly tie";
      out.println(Text.format("  experts  differ in %,d; %s", otherExperts, why));
    }
  }

  private static String reasons(Diff diff) {
    long fromBias = diff.sum(Tally::fromBias);
    return Text.format("a near tie explains %,d", diff.sum(Tally::nearTies))
        + (fromBias > 0 ? Text.format(", different biases explain %,d", fromBias) : "")
        + (diff.hasLogitsOfBoth()
            ? Text.format(" and different logits explain %,d", diff.sum(Tally::fromLogits))
            : "")
        + Text.format(", which leaves %,d", diff.sum(Tally::unexplained));
  }

  private static void printWeights(Diff diff, PrintWriter out) {
    long otherWeights = diff.sum(Tally::otherWeights);
    String tolerance = "the tolerance of " + Text.brief(diff.tolerance());
    if (!diff.comparedWeights()) {
      out.println(
          "  weights  not compared, since "
              + (diff.routedBoth() ? "both files are logits" : "one file or both have none"));
    } else {
      out.println(
          Text.format(
              "  weights  %s where the experts agree; the largest distance is %s",
              otherWeights == 0
                  ? "within " + tolerance
                  : Text.format("differ by more than %s in %,d", tolerance, otherWeights),
              Text.brief(diff.largestWeightGap())));
    }
  }

  /** Logits may be apart in a layer where no token differs. */
  private static void printLayers(Diff diff, PrintWriter out) {
    List<Tally> differing = diff.differingLayers();
    List<Tally> listed =
        diff.hasLogitsOfBoth() ? diff.tallies() : diff.hasLayers() ? differing : List.of();
    List<String> causes = CauseText.of(diff);
    if (listed.isEmpty() && causes.isEmpty()) {
      return;
    }
    out.println();
    if (diff.hasLogitsOfBoth()) {
      SuspectText.of(diff).forEach(out::println);
    } else if (diff.hasLayers() && !differing.isEmpty()) {
      printWhereTheyPart(differing, out);
    }
    causes.forEach(out::println);
    if (!listed.isEmpty()) {
      DiffTable.ofLayers(diff, listed).lines().forEach(out::println);
    }
  }

  /** Rounding parts a few tokens in every layer, so the first need not be the one at fault. */
  private static void printWhereTheyPart(List<Tally> differing, PrintWriter out) {
    Tally first = differing.get(0);
    out.println(
        Text.format(
            "First in layer %d, with %s; in all, %s",
            first.layer(),
            Text.count(first.different(), "token"),
            Layers.describe(differing.stream().map(Tally::layer).toList())));
    long mostBefore = first.firstPartings();
    for (Tally tally : differing) {
      if (tally.firstPartings() > BEYOND_NOISE * mostBefore) {
        out.println(
            Text.format(
                "Many more tokens part in layer %d: %,d, against at most %,d in a layer before it",
                tally.layer(), tally.firstPartings(), mostBefore));
      }
      mostBefore = Math.max(mostBefore, tally.firstPartings());
    }
  }

  private static void printSequences(Diff diff, PrintWriter out) {
    long differing =
        diff.sequences().stream().filter(sequence -> sequence.differingPairs() > 0).count();
    if (diff.sequences().size() > 1 && differing > 0) {
      out.println(
          Text.format(
              "%nIn %,d of %,d sequences%s",
              differing,
              diff.sequences().size(),
              differing > SEQUENCES_SHOWN ? ", of which these differ most" : ""));
      DiffTable.ofSequences(diff, SEQUENCES_SHOWN).lines().forEach(out::println);
    }
  }

  private static void printFindings(Diff diff, PrintWriter out) {
    long different = diff.sum(Tally::different);
    if (different > 0) {
      out.println();
    }
    List<Finding> shown =
        diff.suspect()
            .map(Suspect::examples)
            .filter(examples -> !examples.isEmpty())
            .orElse(diff.findings());
    for (Finding finding : shown) {
      out.println("  " + DiffText.place(finding, diff) + ": " + DiffText.describe(finding));
    }
    if (different > shown.size()) {
      out.println(Text.format("  and %,d more (--show N lists more)", different - shown.size()));
    }
  }
}
