package io.moegating.cluster.check.internal;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The table of one run of nccl-tests. A row is size, count, type, perhaps redop, perhaps root, and
 * then time, algbw, busbw and errors, first out of place and then in place.
 */
final class NcclTable {
  private static final Pattern ROW_START =
      Pattern.compile(
          "\\d{1,15}\\s+\\d{1,15}\\s+(u?int\\d+|half|float|double|bfloat16|b?fp?8\\w*)(\\s.*)?");
  private static final Pattern FIGURE = Pattern.compile("\\d{1,12}(\\.\\d{0,20})?(e[+-]?\\d\\d?)?");
  private static final int FIGURES = 4;
  private static final Map<String, Integer> TYPE_BYTES =
      Map.of(
          "half",
          2,
          "bfloat16",
          2,
          "float",
          4,
          "int32",
          4,
          "uint32",
          4,
          "double",
          8,
          "int64",
          8,
          "uint64",
          8);

  private List<String> titles = List.of();
  private int rowLine;
  private int brokenRows;
  private int firstBrokenLine;

  static boolean isHeader(String line) {
    return line.contains("algbw") && line.contains("busbw") && line.contains("size");
  }

  static boolean startsRow(String line) {
    return ROW_START.matcher(line).matches();
  }

  void readHeader(String line) {
    titles = Words.of(line.substring(1));
  }

  boolean hasHeader() {
    return !titles.isEmpty();
  }

  /** Adds the row to the run, or returns false if it is not whole. */
  boolean read(String row, Run run) {
    List<String> cells = Words.of(row);
    int time = 3;
    // Some versions have a title for the reduction, and leave its cells empty.
    if (time < cells.size() && Character.isLetter(cells.get(time).charAt(0))) {
      time++;
    }
    boolean hasRoot =
        hasHeader() ? titles.contains("root") : cells.size() - time == 2 * FIGURES + 1;
    time += hasRoot ? 1 : 0;
    if (cells.size() < time + (hasHeader() ? FIGURES : 2 * FIGURES)
        || !cells.subList(time, time + 3).stream().allMatch(FIGURE.asMatchPredicate())) {
      return false;
    }
    long bytes = Long.parseLong(cells.get(0));
    long partBytes = Long.parseLong(cells.get(1)) * TYPE_BYTES.getOrDefault(cells.get(2), 1);
    double micros = Double.parseDouble(cells.get(time));
    double algbw = Double.parseDouble(cells.get(time + 1));
    double busbw = Double.parseDouble(cells.get(time + 2));
    if (bytes > 0 && micros > 0) {
      long parts = partBytes > 0 && bytes % partBytes == 0 ? bytes / partBytes : 1;
      // The first versions printed a gather's bus bandwidth in both columns.
      boolean isBusbwTwice = parts > 1 && algbw == busbw;
      run.rows.add(
          new Run.Row(bytes, micros, isBusbwTwice ? bytes / micros / 1e3 : algbw, busbw, parts));
    }
    run.hasWrongValues |= countsWrongValues(cells.subList(time, cells.size()));
    return true;
  }

  /** The older column "error" is a rounding error and no count, so there the footer decides. */
  private boolean countsWrongValues(List<String> figures) {
    int time = titles.indexOf("algbw") - 1;
    for (int column = Math.max(time, 0); column < titles.size(); column++) {
      if (titles.get(column).equals("#wrong") && column - time < figures.size()) {
        String cell = figures.get(column - time);
        if (FIGURE.matcher(cell).matches() && Double.parseDouble(cell) > 0) {
          return true;
        }
      }
    }
    return false;
  }

  void rowStartsAt(int line) {
    rowLine = line;
  }

  void countBrokenRow() {
    if (brokenRows++ == 0) {
      firstBrokenLine = rowLine;
    }
  }

  void noteBrokenRows(List<String> notes) {
    if (brokenRows > 0) {
      notes.add(
          Words.format(
              "left out %s cut short or damaged, from line %d",
              Words.count(brokenRows, "row"), firstBrokenLine));
    }
  }

  String whyEmpty() {
    return brokenRows == 0
        ? "has no row of results"
        : "has no row that can be read: line " + firstBrokenLine + " is cut short or damaged";
  }
}
