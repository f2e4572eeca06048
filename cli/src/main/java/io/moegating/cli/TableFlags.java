package io.moegating.cli;

import io.moegating.formats.internal.table.TableOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that settle what a table of text leaves open. They apply to every table read. */
public final class TableFlags {
  private enum Answer {
    YES,
    NO
  }

  @Option(
      names = "--header",
      paramLabel = "yes|no",
      description = "Whether a table's first row of numbers is a header.")
  private @Nullable Answer header;

  @Option(
      names = "--index-column",
      paramLabel = "yes|no",
      description = "Whether a table's first column labels its rows.")
  private @Nullable Answer indexColumn;

  @Option(names = "--decimal", paramLabel = "point|comma", description = "A table's decimal mark.")
  private TableOptions.@Nullable Decimal decimal;

  @Option(
      names = "--empty-rows",
      paramLabel = "skip|nan",
      description = "What a table's rows of only separators are.")
  private TableOptions.@Nullable EmptyRows emptyRows;

  @Option(
      names = "--skip-rows",
      paramLabel = "N",
      description = "Lines to ignore at the top of a table.")
  private int skipRows;

  /** {@code columns} is 0 if the number of values in a row is not known. */
  public TableOptions toOptions(int columns) {
    if (skipRows < 0) {
      throw new IllegalArgumentException(
          "--skip-rows is " + skipRows + ", but must not be negative");
    }
    return new TableOptions(
        isYes(header), isYes(indexColumn), decimal, emptyRows, skipRows, columns);
  }

  private static @Nullable Boolean isYes(@Nullable Answer answer) {
    return answer == null ? null : answer == Answer.YES;
  }
}
