package io.moegating.cluster.placement.internal;

import io.moegating.cluster.placement.ExpertLoad;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.table.Table;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Tables that are not a row for each layer and a column for each expert, but could pass for one.
 */
final class TableShapes {
  private static final Pattern NUMBERED = Pattern.compile("\\D*+(\\d{1,9})\\D*");
  private static final int ROWS_THAT_MAKE_A_PATTERN = 3;

  private TableShapes() {}

  /** Whether its columns are an expert and its count, as a query's result has them. */
  static boolean listsExperts(Table table) {
    return table.startsWithExperts() && table.columnNames().size() == 2;
  }

  /** Turns each layer's pairs into counts. An expert that is not listed had no tokens. */
  static double[][] spreadOut(double[][][] pairs, int knownExperts) {
    double highest =
        Arrays.stream(pairs).flatMap(Arrays::stream).mapToDouble(pair -> pair[0]).max().orElse(0);
    double experts = Math.max(knownExperts, highest + 1);
    LoadReader.checkSize(experts * pairs.length);
    double[][] counts = new double[pairs.length][(int) experts];
    for (int layer = 0; layer < pairs.length; layer++) {
      for (double[] pair : pairs[layer]) {
        if (!(pair[0] >= 0 && pair[0] % 1 == 0 && pair[0] < experts && pair[1] >= 0)) {
          throw new IllegalArgumentException(
              pair[0] + " and " + pair[1] + " are not an expert's id and its count");
        }
        counts[layer][(int) pair[0]] += pair[1];
      }
    }
    return counts;
  }

  static void checkColumnsAreExperts(Table table, ExpertLoad load, boolean areLabelsSettled)
      throws FileException {
    List<String> names = table.columnNames();
    if (names.stream().skip(1).anyMatch(name -> name.contains("layer"))) {
      throw table.problem("its columns are layers; save it with a row for each layer");
    }
    if (table.startsWithExperts() || names.size() == 1) {
      throw table.problem("it must have a column for each expert, or just an expert and a count");
    }
    int[] numbers =
        names.stream()
            .map(NUMBERED::matcher)
            .filter(Matcher::matches)
            .mapToInt(name -> Integer.parseInt(name.group(1)))
            .toArray();
    for (int column = 0; numbers.length == names.size() && column < numbers.length; column++) {
      int expected = column + (numbers[0] == 1 ? 1 : 0);
      if (numbers[column] != expected) {
        throw table.problem(
            "it has the column '" + names.get(column) + "' where expert " + expected + " is due");
      }
    }
    if (!areLabelsSettled && numbers.length < names.size() && firstColumnCountsUp(load)) {
      throw table.problem(
          "its first column may number the layers or hold counts;"
              + " say which with --index-column yes or --index-column no");
    }
  }

  private static boolean firstColumnCountsUp(ExpertLoad load) {
    return load.layers() >= ROWS_THAT_MAKE_A_PATTERN
        && IntStream.range(1, load.layers())
            .allMatch(layer -> load.counts(layer)[0] == load.counts(0)[0] + layer);
  }
}
