package io.moegating.cli.route;

import io.moegating.analysis.routes.Diff;
import io.moegating.analysis.routes.LogitGap;
import io.moegating.analysis.routes.SequenceTally;
import io.moegating.analysis.routes.Tally;
import io.moegating.formats.internal.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rates of a comparison, by layer or by sequence. */
record DiffTable(List<String> header, List<List<String>> rows) {
  static DiffTable ofLayers(Diff diff, List<Tally> layers) {
    List<String> header = new ArrayList<>(List.of("Layer", "Differ", "Rate", "Part here"));
    if (diff.comparedWeights()) {
      header.add("Other experts");
    }
    if (diff.hasLogits()) {
      header.addAll(List.of("Near ties", "Largest gap"));
    }
    if (diff.hasLogitsOfBoth()) {
      header.addAll(List.of("Drift", "Logits apart", "Logits explain"));
    }
    return new DiffTable(header, layers.stream().map(tally -> rowOf(tally, diff)).toList());
  }

  private static List<String> rowOf(Tally tally, Diff diff) {
    List<String> row =
        new ArrayList<>(
            List.of(
                Integer.toString(tally.layer()),
                count(tally.different()),
                DiffText.percent(tally.rate()),
                count(tally.firstPartings())));
    if (diff.comparedWeights()) {
      row.add(count(tally.otherExperts()));
    }
    if (diff.hasLogits()) {
      row.addAll(List.of(count(tally.nearTies()), Text.brief(tally.largestGap())));
    }
    LogitGap gap = tally.logitGap();
    if (gap != null) {
      String largest = gap.notFinite() > 0 ? "not finite" : Text.brief(gap.largest());
      row.addAll(List.of(DiffText.percent(gap.drift()), largest, count(tally.fromLogits())));
    } else if (diff.hasLogitsOfBoth()) {
      row.addAll(List.of("-", "-", "-"));
    }
    return row;
  }

  /** Those with the highest rates come first. */
  static DiffTable ofSequences(Diff diff, int most) {
    return new DiffTable(
        List.of("Sequence", "Tokens", "Differ", "Rate of pairs", "First layer"),
        diff.sequences().stream()
            .filter(sequence -> sequence.differingPairs() > 0)
            .sorted(Comparator.comparingDouble(SequenceTally::rate).reversed())
            .limit(most)
            .map(
                sequence ->
                    List.of(
                        Integer.toString(sequence.number()),
                        count(sequence.tokens()),
                        count(sequence.differingTokens()),
                        DiffText.percent(sequence.rate()),
                        Integer.toString(sequence.firstLayer().orElseThrow())))
            .toList());
  }

  private static String count(long count) {
    return Text.format("%,d", count);
  }

  /** With each column set to the right. */
  List<String> lines() {
    List<List<String>> all = Stream.concat(Stream.of(header), rows.stream()).toList();
    int[] widths =
        IntStream.range(0, header.size())
            .map(
                column ->
                    all.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow())
            .toArray();
    return all.stream()
        .map(
            row ->
                IntStream.range(0, widths.length)
                    .mapToObj(
                        column ->
                            " ".repeat(2 + widths[column] - row.get(column).length())
                                + row.get(column))
                    .collect(Collectors.joining()))
        .toList();
  }
}
