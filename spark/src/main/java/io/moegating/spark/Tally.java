package io.moegating.spark;

import io.moegating.formats.internal.routing.LoadTable;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The counts of some routed rows. Each is a task's result, of which Spark takes one for each
 * partition however often it ran; an accumulator might count a retry twice.
 */
final class Tally implements Serializable {
  private static final long serialVersionUID = 1;

  /** As many as {@code moe place} reads. */
  private static final int MAX_COUNTS = 1 << 21;

  private final int experts;
  private final TreeMap<Integer, long[]> loads = new TreeMap<>();
  private final TreeMap<String, Long> rowsByBackend = new TreeMap<>();
  private long rowsSetAside;

  private Tally(int experts) {
    this.experts = experts;
  }

  static Tally of(Dataset<Row> routed) {
    Tally empty = new Tally(RoutedColumns.expertsOf(routed.schema()));
    return routed
        .select(RoutedColumns.LAYER, RoutedColumns.IDS, RoutedColumns.BACKEND)
        .javaRDD()
        .treeAggregate(empty, Tally::addRow, Tally::addAll);
  }

  private Tally addRow(Row row) {
    if (row.isNullAt(1)) {
      rowsSetAside++;
      return this;
    }
    long[] load = loadOf(row.getInt(0));
    for (int expert : row.<Integer>getList(1)) {
      load[expert]++;
    }
    rowsByBackend.merge(row.getString(2), 1L, Long::sum);
    return this;
  }

  private Tally addAll(Tally other) {
    other.loads.forEach(
        (layer, counts) -> {
          long[] load = loadOf(layer);
          for (int expert = 0; expert < experts; expert++) {
            load[expert] += counts[expert];
          }
        });
    other.rowsByBackend.forEach((backend, rows) -> rowsByBackend.merge(backend, rows, Long::sum));
    rowsSetAside += other.rowsSetAside;
    return this;
  }

  private long[] loadOf(int layer) {
    long[] load = loads.computeIfAbsent(layer, unseen -> new long[experts]);
    if (loads.size() * experts > MAX_COUNTS) {
      throw new IllegalArgumentException(
          "%d layers of %d experts are over the limit of %d counts for a load"
              .formatted(loads.size(), experts, MAX_COUNTS));
    }
    return load;
  }

  String loadTable() {
    return LoadTable.text(loads, experts, ',');
  }

  List<Integer> layers() {
    return List.copyOf(loads.keySet());
  }

  Map<String, Long> rowsByBackend() {
    return rowsByBackend;
  }

  long rowsRouted() {
    return rowsByBackend.values().stream().mapToLong(Long::longValue).sum();
  }

  long rowsSetAside() {
    return rowsSetAside;
  }
}
