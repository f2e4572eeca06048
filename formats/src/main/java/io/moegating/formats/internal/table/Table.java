package io.moegating.formats.internal.table;

import io.moegating.formats.internal.TensorFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The tensors of a table, with the names of their columns. */
public final class Table extends TensorFile {
  private final List<String> columnNames;

  Table(Path path, Map<String, Entry> entries, List<String> columnNames) {
    super(path, entries, true);
    this.columnNames = columnNames;
  }

  /** Those of the values, in lower case; each is empty if there is no header. */
  public List<String> columnNames() {
    return columnNames;
  }

  /** Whether its first values are experts' ids, and not those of the first expert. */
  public boolean startsWithExperts() {
    return Names.isExpert(columnNames.get(0));
  }
}
