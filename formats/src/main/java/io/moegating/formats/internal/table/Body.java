package io.moegating.formats.internal.table;

import io.moegating.formats.FileException;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which of a table's rows hold values: those below any titles and header, but for comments. */
final class Body {
  /** No real values count up from 0 or 1 over more columns than this. */
  private static final int LONGEST_CHANCE_RUN = 32;

  private final Dialect dialect;
  private final int cellsOfWordRows;
  private final List<Row> sample;
  private final @Nullable Row header;
  private final @Nullable Row units;
  private final boolean headerStandsOut;

  Body(Dialect dialect) throws FileException {
    this.dialect = dialect;
    cellsOfWordRows = cellsOfWordRows(dialect.sample());
    List<Row> lines =
        dialect.sample().stream()
            .map(row -> new Row(row.line(), row.cells(), isComment(row)))
            .toList();
    Row possibleUnits = possibleUnits(lines);
    List<Row> all = lines.stream().filter(row -> !row.equals(possibleUnits)).toList();
    int first = firstOfNumbers(all);
    List<Row> rows = all.stream().skip(first).filter(row -> !row.isComment()).toList();
    int width = rows.stream().mapToInt(Row::width).max().orElseThrow();
    Row above = first > 0 && spansTheTable(all.get(first - 1), width) ? all.get(first - 1) : null;
    boolean firstIsHeader = isHeader(rows, above != null);
    header = firstIsHeader ? rows.get(0) : above;
    units = possibleUnits != null && isBelowHeader(possibleUnits, lines) ? possibleUnits : null;
    List<Row> below = firstIsHeader ? rows.subList(1, rows.size()) : rows;
    headerStandsOut =
        header != null && (header.numbers() < header.width() || Row.mostlyFractions(below, 0));
    sample = below.stream().filter(row -> !repeatsHeader(row)).toList();
    if (sample.isEmpty()) {
      throw dialect.file().problem("it has a header and no rows of numbers");
    }
  }

  /** The first rows of values. */
  List<Row> sample() {
    return sample;
  }

  @Nullable Row header() {
    return header;
  }

  /** The row of units below the header, if there is one. */
  @Nullable Row units() {
    return units;
  }

  boolean holds(Row row) {
    return row.line() > (header == null ? sample.get(0).line() - 1 : header.line())
        && !isComment(row)
        && !repeatsHeader(row)
        && (units == null || row.line() != units.line());
  }

  /** A row of nothing but units, next to the first row of numbers, which may be the header. */
  private @Nullable Row possibleUnits(List<Row> lines) throws FileException {
    int first = firstOfNumbers(lines);
    for (int index : List.of(first - 1, first + 1)) {
      if (index > 0 && index < lines.size()) {
        Row row = lines.get(index);
        if (!row.isComment()
            && row.cells().stream().allMatch(Names::isUnit)
            && lines.get(index - 1).width() >= Math.max(2, row.width())) {
          return row;
        }
      }
    }
    return null;
  }

  /** Anywhere else, dashes may be a token whose values are missing, which must not be dropped. */
  private boolean isBelowHeader(Row row, List<Row> lines) {
    return lines.get(lines.indexOf(row) - 1).equals(header);
  }

  /** How many cells a row has, if most rows of numbers start with a word; or else 0. */
  private static int cellsOfWordRows(List<Row> all) {
    List<Row> rows = all.stream().filter(row -> !row.isComment() && hasValues(row)).toList();
    List<Row> words = rows.stream().filter(row -> Cells.isWord(row.cell(0))).toList();
    return 2 * words.size() > rows.size() ? words.get(words.size() / 2).cells().size() : 0;
  }

  private static boolean hasValues(Row row) {
    return 2 * row.numbers() >= row.width();
  }

  /** Tokenizers have words such as ##ing and #include, which pandas does not quote. */
  private boolean isComment(Row row) {
    return row.isComment() && !(row.cells().size() == cellsOfWordRows && hasValues(row));
  }

  /** Appending to a table writes its header again. Among ids, though, 0,1 is a row like any. */
  private boolean repeatsHeader(Row row) {
    return headerStandsOut && header != null && row.cells().equals(header.cells());
  }

  /** Titles and headers may hold a number or two, but fewer than half as many as a row does. */
  private int firstOfNumbers(List<Row> all) throws FileException {
    long most =
        all.stream().filter(row -> !row.isComment()).mapToLong(Row::numbers).max().orElse(0);
    for (int index = 0; index < all.size(); index++) {
      Row row = all.get(index);
      boolean onlyNumbers = row.cells().stream().noneMatch(Cells::isWord);
      if (!row.isComment() && (onlyNumbers || 2 * row.numbers() > most)) {
        return index;
      }
    }
    throw dialect.file().problem("it has no row of numbers");
  }

  /** R leaves out the name of the index column. */
  private static boolean spansTheTable(Row row, int width) {
    long names = row.cells().stream().filter(cell -> !cell.isEmpty()).count();
    return (names > 1 || row.width() == width)
        && (row.isComment() ? row.width() == width : row.width() >= width - 1);
  }

  /** pandas names columns 0, 1, 2 and so on, which only the other rows can tell from values. */
  private boolean isHeader(List<Row> rows, boolean hasNames) throws FileException {
    Boolean said = dialect.options().header();
    if (said != null) {
      return said && !hasNames;
    }
    if (!hasNames && hasEmptyCorner(rows) && hasIndex(rows.subList(1, rows.size()))) {
      return true;
    }
    Row top = rows.get(0);
    List<String> fromFirstNumber =
        top.cells().subList(0, top.width()).stream()
            .dropWhile(cell -> !Cells.isNumber(cell))
            .toList();
    List<String> numbers = fromFirstNumber.stream().filter(cell -> !Cells.isWord(cell)).toList();
    int labels = top.width() - fromFirstNumber.size();
    boolean fractions = Row.mostlyFractions(rows.subList(1, rows.size()), labels);
    boolean fromZero = Cells.countUp(numbers, 0) || (fractions && isShuffledCount(numbers));
    if (rows.size() == 1 || !(fromZero || Cells.countUp(numbers, 1))) {
      if (fractions
          && hasEmptyCorner(rows)
          && numbers.size() > 1
          && numbers.stream().allMatch(Cells::isWhole)) {
        throw Doubt.refusal(
            dialect.file(),
            Doubt.Subject.HEADER,
            "line " + top.line() + " may name the columns or hold values",
            "leave it out with --skip-rows " + top.line() + ", or keep it with --header no");
      }
      return false;
    }
    if (labels > 0
        && Names.isLabel(top.cell(labels - 1))
        && !rows.get(1).cell(labels - 1).isEmpty()) {
      return true;
    }
    if (hasNames) {
      return false;
    }
    if (numbers.size() > LONGEST_CHANCE_RUN || (fromZero && fractions)) {
      return true;
    }
    if (numbers.size() > 1 && (fromZero || fractions)) {
      throw Doubt.refusal(
          dialect.file(),
          Doubt.Subject.HEADER,
          "line " + top.line() + " counts up, so it may be a header or values",
          "say which with --header yes or --header no");
    }
    return false;
  }

  /** As above the index of a pandas table. */
  private static boolean hasEmptyCorner(List<Row> rows) {
    return rows.get(0).cell(0).isEmpty() && !rows.get(rows.size() - 1).cell(0).isEmpty();
  }

  private static boolean hasIndex(List<Row> rows) {
    List<String> firsts = rows.stream().map(row -> Cells.withoutZeroFraction(row.cell(0))).toList();
    return firsts.size() > 1 && Cells.countUp(firsts, 0);
  }

  /** Such as 0, 1, 10, 11, 2, which a sort by name leaves. */
  private static boolean isShuffledCount(List<String> cells) {
    Comparator<String> byValue =
        Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());
    return cells.size() >= Series.SHORTEST
        && Cells.countUp(cells.stream().sorted(byValue).toList(), 0);
  }
}
