package io.moegating.formats.internal.table;

import org.jspecify.annotations.Nullable;

/**
 * What the user has said about a table; a null is left to the reader. {@code columns} is the number
 * of values that a row is known to have, or 0.
 */
public record TableOptions(
    @Nullable Boolean header,
    @Nullable Boolean indexColumn,
    @Nullable Decimal decimal,
    @Nullable EmptyRows emptyRows,
    int skipRows,
    int columns) {
  public static final TableOptions DETECT = new TableOptions(null, null, null, null, 0, 0);

  /** The mark before a number's fraction. */
  public enum Decimal {
    POINT,
    COMMA
  }

  /** What a row of nothing but separators is. */
  public enum EmptyRows {
    SKIP,
    NAN
  }

  public TableOptions withColumns(int columns) {
    return new TableOptions(header, indexColumn, decimal, emptyRows, skipRows, columns);
  }
}
