package io.moegating.formats.internal.table;

import java.util.List;

/** The trimmed cells of one record. A comment's are those that follow its '#'. */
record Row(long line, List<String> cells, boolean isComment) {
  /** The cells up to the last that holds something. */
  int width() {
    int width = cells.size();
    while (width > 0 && cells.get(width - 1).isEmpty()) {
      width--;
    }
    return width;
  }

  String cell(int column) {
    return column < cells.size() ? cells.get(column) : "";
  }

  long numbers() {
    return cells.stream().filter(Cells::isNumber).count();
  }

  static boolean mostlyFractions(List<Row> rows, int firstColumn) {
    long balance =
        rows.stream()
            .flatMap(row -> row.cells().stream().skip(firstColumn))
            .filter(cell -> cell.chars().anyMatch(Character::isDigit))
            .mapToInt(cell -> Cells.isWhole(cell) ? -1 : 1)
            .sum();
    return balance > 0;
  }
}
