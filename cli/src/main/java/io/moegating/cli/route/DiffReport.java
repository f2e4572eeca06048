package io.moegating.cli.route;

import io.moegating.analysis.routes.Diff;
import io.moegating.analysis.routes.Tally;
import io.moegating.cli.Page;
import io.moegating.cli.Page.Figure;
import io.moegating.formats.internal.Text;
import java.util.List;

/** The page that {@code moe diff --report} writes. */
final class DiffReport {
  private static final int SEQUENCES_LISTED = 200;

  private DiffReport() {}

  static String of(Diff diff, String files, List<String> notes) {
    Page page = new Page("Routing of " + files);
    page.paragraph(DiffText.headline(diff) + ". The first file is A, and the second is B.");
    diff.mismatches().forEach(page::note);
    SuspectText.of(diff).forEach(page::note);
    CauseText.of(diff).forEach(page::note);
    notes.forEach(page::note);
    page.figures(figures(diff));
    page.heading("Where they differ");
    page.paragraph(
        "Each row is a layer, and the compared tokens run from left to right. A darker cell has a larger share that differs.");
    page.add(DiffPicture.of(diff));
    page.heading("Layers");
    page.paragraph("A token parts in the first layer in which it differs.");
    add(DiffTable.ofLayers(diff, diff.tallies()), page);
    if (!diff.differingLayers().isEmpty() && diff.sequences().size() > 1) {
      page.heading("The sequences that differ most");
      add(DiffTable.ofSequences(diff, SEQUENCES_LISTED), page);
    }
    if (!diff.findings().isEmpty()) {
      page.heading("The first differences");
      page.table(
          List.of("Token", "Difference"),
          diff.findings().stream()
              .map(finding -> List.of(DiffText.place(finding, diff), DiffText.describe(finding)))
              .toList());
    }
    return page.finish();
  }

  private static void add(DiffTable table, Page page) {
    page.table(table.header(), table.rows());
  }

  private static List<Figure> figures(Diff diff) {
    List<Tally> layers = diff.differingLayers();
    return List.of(
        new Figure(
            "Tokens that differ",
            Text.format("%,d", diff.sum(Tally::firstPartings)),
            Text.format("of %,d, in at least one layer", diff.tokens())),
        new Figure(
            "Rate",
            DiffText.percent(diff.rate()),
            Text.format("of %,d pairs of token and layer", diff.sum(Tally::tokens))),
        new Figure(
            "First layer",
            layers.isEmpty() ? "none" : Integer.toString(layers.get(0).layer()),
            Text.format(
                "%,d of %s differ", layers.size(), Text.count(diff.tallies().size(), "layer"))),
        diff.hasLogits()
            ? new Figure(
                "Near ties",
                Text.format("%,d", diff.sum(Tally::nearTies)),
                Text.format("of the %,d pairs whose experts differ", diff.sum(Tally::otherExperts)))
            : new Figure("Near ties", "unknown", "they take the logits, which --logits gives"));
  }
}
