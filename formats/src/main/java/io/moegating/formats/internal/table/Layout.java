package io.moegating.formats.internal.table;

import io.moegating.formats.FileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Where a table's values are: below any titles and header, and right of any labels. */
final class Layout {
  private static final Pattern LABEL_NAME =
      Pattern.compile(
          "|#|unnamed: ?\\d+(\\.\\d+)?|i|idx|index|id|no\\.?|name|label|(moe[ _]?)?(layer|token|row|batch|step|sample|pos|position|seq)s?([ _]?(id|idx|index|no|number))?");

  private static final Pattern SUMMARY_NAME =
      Pattern.compile("(?i)(grand )?(totals?|sum|mean|average):?");

  /** No real values count up from 0 or 1 over more columns than this. */
  private static final int LONGEST_CHANCE_RUN = 32;

  private static final int ROWS_THAT_MAKE_A_PATTERN = 3;
  private static final int COLUMNS_THAT_MAKE_A_PATTERN = 4;

  private final Dialect dialect;
  private final TableOptions options;
  private final List<Row> data;
  private final @Nullable Row header;
  private final boolean headerStandsOut;
  private final boolean labelsAreWords;
  private final int width;
  private final int margin;
  private final int firstValue;
  private final List<Integer> valueColumns;

  Layout(Dialect dialect) throws FileException {
    this.dialect = dialect;
    options = dialect.options();
    List<Row> sample = dialect.sample();
    int first = firstOfBody(sample);
    List<Row> body =
        sample.subList(first, sample.size()).stream().filter(row -> !row.isComment()).toList();
    int bodyWidth = body.stream().mapToInt(Row::width).max().orElseThrow();
    Row above =
        first > 0 && spansTheTable(sample.get(first - 1), bodyWidth) ? sample.get(first - 1) : null;
    boolean firstIsHeader = isHeader(body, above != null);
    header = firstIsHeader ? body.get(0) : above;
    List<Row> below = firstIsHeader ? body.subList(1, body.size()) : body;
    headerStandsOut =
        header != null && (header.numbers() < header.width() || mostlyFractions(below, 0));
    data = below.stream().filter(row -> !repeatsHeader(row)).toList();
    if (data.isEmpty()) {
      throw dialect.file().problem("it has a header and no rows of numbers");
    }
    width = Math.max(usualWidth(), header == null ? 0 : header.width());
    margin = emptyColumns();
    firstValue = margin + labelColumns();
    labelsAreWords =
        hasLabels()
            && column(firstValue - 1).stream()
                .anyMatch(cell -> !cell.isEmpty() && !Cells.isNumber(cell) && !isSummary(cell));
    List<Integer> columns =
        IntStream.range(firstValue, width).filter(column -> !isRemark(column)).boxed().toList();
    valueColumns = ColumnOrder.of(withoutStrays(columns), this::nameOf);
    if (valueColumns.isEmpty()) {
      throw dialect.file().problem("it has labels and no values");
    }
  }

  /** Titles and headers may hold a number or two, but fewer than half as many as a row does. */
  private int firstOfBody(List<Row> sample) throws FileException {
    long most =
        sample.stream().filter(row -> !row.isComment()).mapToLong(Row::numbers).max().orElse(0);
    for (int index = 0; index < sample.size(); index++) {
      Row row = sample.get(index);
      boolean onlyNumbers =
          row.cells().stream().allMatch(cell -> cell.isEmpty() || Cells.isNumber(cell));
      if (!row.isComment() && (onlyNumbers || 2 * row.numbers() > most)) {
        return index;
      }
    }
    throw dialect.file().problem("it has no row of numbers");
  }

  /** R leaves out the name of the index column. */
  private static boolean spansTheTable(Row row, int bodyWidth) {
    long names = row.cells().stream().filter(cell -> !cell.isEmpty()).count();
    return (names > 1 || row.width() == bodyWidth)
        && (row.isComment() ? row.width() == bodyWidth : row.width() >= bodyWidth - 1);
  }

  /** pandas names columns 0, 1, 2 and so on, which only the other rows can tell from values. */
  private boolean isHeader(List<Row> body, boolean hasNames) throws FileException {
    if (options.header() != null) {
      return options.header() && !hasNames;
    }
    Row top = body.get(0);
    List<String> numbers =
        top.cells().subList(0, top.width()).stream()
            .dropWhile(cell -> !Cells.isNumber(cell))
            .toList();
    int labels = top.width() - numbers.size();
    boolean fractions = mostlyFractions(body.subList(1, body.size()), labels);
    boolean fromZero = countsUp(numbers, 0) || (fractions && isShuffledCount(numbers));
    if (body.size() == 1 || !(fromZero || countsUp(numbers, 1))) {
      return false;
    }
    Row second = body.get(1);
    if (labels > 0 && isLabelName(top.cell(labels - 1)) && !second.cell(labels - 1).isEmpty()) {
      return true;
    }
    if (hasNames) {
      return false;
    }
    if (numbers.size() > LONGEST_CHANCE_RUN || (fromZero && fractions)) {
      return true;
    }
    if (numbers.size() > 1 && (fromZero || fractions)) {
      throw dialect
          .file()
          .problem(
              "line "
                  + top.line()
                  + " counts up, so it may be a header or values; say which with --header yes or --header no");
    }
    return false;
  }

  /** Cells that are empty at the end of some rows are NaN; one overlong row is a mistake. */
  private int usualWidth() {
    int cells = data.get(data.size() / 2).cells().size();
    return data.stream().mapToInt(Row::width).filter(width -> width <= cells).max().orElseThrow();
  }

  private int emptyColumns() {
    int column = 0;
    while (column < width
        && nameOf(column).isEmpty()
        && column(column).stream().allMatch(String::isEmpty)) {
      column++;
    }
    return column;
  }

  private int labelColumns() throws FileException {
    if (Boolean.FALSE.equals(options.indexColumn())) {
      return 0;
    }
    int labels = 0;
    while (margin + labels < width - 1 && isLabel(margin + labels)) {
      labels++;
    }
    return labels == 0 && width - margin > 1 && (options.indexColumn() != null || isUnnamedIndex())
        ? 1
        : labels;
  }

  private boolean isLabel(int column) {
    boolean hasFractions =
        column(column).stream()
            .anyMatch(
                cell ->
                    Cells.isNumber(cell)
                        && !Cells.isWhole(cell.replaceFirst("[.,]0*(e\\+00)?$", "")));
    boolean isNamedSo = header != null && isLabelName(nameOf(column)) && !hasFractions;
    return (isText(column) && (data.size() > 1 || header != null)) || isNamedSo;
  }

  /** Among a text's tokens, a few are numbers. */
  private boolean isText(int column) {
    List<String> cells = column(column).stream().filter(cell -> !cell.isEmpty()).toList();
    return 2 * cells.stream().filter(Cells::isNumber).count() < cells.size();
  }

  /** Beside e0, e1, e2 and so on, a column whose name has no number is no expert. */
  private List<Integer> withoutStrays(List<Integer> columns) {
    boolean keepsFirst = Boolean.FALSE.equals(options.indexColumn());
    List<Integer> series =
        columns.stream()
            .filter(
                column -> !nameOf(column).matches("\\D+") || (keepsFirst && column == firstValue))
            .toList();
    boolean isSeries =
        series.size() >= COLUMNS_THAT_MAKE_A_PATTERN
            && series.stream().anyMatch(column -> nameOf(column).matches("\\D*0+\\D*"));
    return isSeries && columns.size() != options.columns() ? series : columns;
  }

  /** A label, a comment or a total among the values. Only a name can show that it is no mistake. */
  private boolean isRemark(int column) {
    String name = nameOf(column);
    boolean isIndex = column == firstValue && Boolean.FALSE.equals(options.indexColumn());
    boolean isNumbered = name.chars().anyMatch(Character::isDigit);
    return !name.isEmpty()
        && !isIndex
        && !isNumbered
        && (isSummary(name) || (name.length() > 1 && isLabel(column)));
  }

  static boolean isSummary(String label) {
    return SUMMARY_NAME.matcher(label).matches();
  }

  private boolean isUnnamedIndex() throws FileException {
    List<String> cells = column(margin);
    if (width - margin == options.columns() || !cells.stream().allMatch(Cells::isWhole)) {
      return false;
    }
    boolean counts = data.size() > 1 && (countsUp(cells, 0) || countsUp(cells, 1));
    boolean standsOut = mostlyFractions(data, margin + 1);
    boolean isPattern = data.size() >= ROWS_THAT_MAKE_A_PATTERN;
    boolean isOneTooMany = width - margin == options.columns() + 1;
    if ((isOneTooMany && (counts || standsOut)) || (isPattern && counts && standsOut)) {
      return true;
    }
    if (!isNamedLikeNext() && ((counts && standsOut) || (isPattern && (counts || standsOut)))) {
      throw dialect
          .file()
          .problem(
              "its first column may number the rows or hold values; say which with --index-column yes or --index-column no");
    }
    return false;
  }

  private boolean isNamedLikeNext() {
    return header != null
        && nameOf(margin).replaceAll("\\d", "").equals(nameOf(margin + 1).replaceAll("\\d", ""));
  }

  private static boolean isLabelName(String name) {
    return LABEL_NAME.matcher(name.toLowerCase(Locale.ROOT)).matches();
  }

  private static boolean countsUp(List<String> cells, int from) {
    return IntStream.range(0, cells.size())
        .allMatch(i -> cells.get(i).equals(Integer.toString(from + i)));
  }

  /** Such as 0, 1, 10, 11, 2, which a sort by name leaves. */
  private static boolean isShuffledCount(List<String> cells) {
    Comparator<String> byValue =
        Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());
    return cells.size() >= COLUMNS_THAT_MAKE_A_PATTERN
        && countsUp(cells.stream().sorted(byValue).toList(), 0);
  }

  private static boolean mostlyFractions(List<Row> rows, int firstColumn) {
    long balance =
        rows.stream()
            .flatMap(row -> row.cells().stream().skip(firstColumn))
            .filter(cell -> cell.chars().anyMatch(Character::isDigit))
            .mapToInt(cell -> Cells.isWhole(cell) ? -1 : 1)
            .sum();
    return balance > 0;
  }

  private List<String> column(int column) {
    return data.stream().map(row -> row.cell(column)).toList();
  }

  /** A column's name in lower case; empty if it has none. */
  String nameOf(int column) {
    if (header == null) {
      return "";
    }
    int named = column - (header.width() == width - 1 ? 1 : 0);
    return named < 0 ? "" : header.cell(named).toLowerCase(Locale.ROOT);
  }

  /** Whether a row is below the titles and the header, and no comment. */
  boolean holds(Row row) {
    return row.line() > (header == null ? data.get(0).line() - 1 : header.line())
        && (!row.isComment() || isTokenWithHash(row))
        && !repeatsHeader(row);
  }

  /** Tokenizers have words such as ##ing, which pandas does not quote. */
  private boolean isTokenWithHash(Row row) {
    return labelsAreWords
        && firstValue == 1
        && row.cells().size() == width
        && 2 * row.numbers() >= valueColumns.size();
  }

  /** Appending to a table writes its header again. Among ids, though, 0,1 is a row like any. */
  private boolean repeatsHeader(Row row) {
    return headerStandsOut && header != null && row.cells().equals(header.cells());
  }

  /** Whether "total" or "sum" could be a token's own label. */
  boolean labelsAreWords() {
    return labelsAreWords;
  }

  int firstValue() {
    return firstValue;
  }

  /** In the order of the experts. */
  List<Integer> valueColumns() {
    return valueColumns;
  }

  int width() {
    return width;
  }

  boolean hasLabels() {
    return firstValue > margin;
  }

  /** What was taken not to be values; empty if nothing was. */
  String describe() {
    List<String> decisions = new ArrayList<>();
    if (data.get(0).line() > 1 || firstValue > 0) {
      decisions.add(
          "values start on line " + data.get(0).line() + ", in column " + (firstValue + 1));
    }
    int leftOut = data.get(0).cells().size() - firstValue - valueColumns.size();
    if (leftOut > 0) {
      decisions.add("left out " + leftOut + " of the other columns as empty, labels or totals");
    }
    if (!valueColumns.equals(valueColumns.stream().sorted().toList())) {
      decisions.add("ordered the columns by the numbers in their names");
    }
    return String.join("; ", decisions);
  }
}
