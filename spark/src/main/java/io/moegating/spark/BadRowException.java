package io.moegating.spark;

import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Row;

/** A row cannot be routed. The message names it by its other columns and its place. */
final class BadRowException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;
  private static final int MAX_COLUMNS_SHOWN = 16;
  private static final int MAX_VALUE_LENGTH = 1024;

  private final boolean isOfAnotherLayer;

  BadRowException(Row arranged, long index, String fault, boolean isOfAnotherLayer) {
    super(
        "bad row {%s}, number %d of partition %d: %s"
            .formatted(keptColumns(arranged), index, TaskContext.getPartitionId(), fault));
    this.isOfAnotherLayer = isOfAnotherLayer;
  }

  /** Setting misnumbered rows aside would route the others with the wrong layers' biases. */
  String advice() {
    return isOfAnotherLayer
        ? LayerShift.RULE + "; if they do, --bad-rows set-aside would go on"
        : "--bad-rows set-aside would go on";
  }

  private static String keptColumns(Row arranged) {
    String[] names = arranged.schema().fieldNames();
    return IntStream.range(TraceColumns.FIRST_KEPT, names.length)
        .limit(MAX_COLUMNS_SHOWN)
        .mapToObj(column -> names[column] + "=" + shortened(String.valueOf(arranged.get(column))))
        .collect(Collectors.joining(", "));
  }

  private static String shortened(String text) {
    return text.length() > MAX_VALUE_LENGTH ? text.substring(0, MAX_VALUE_LENGTH) + "..." : text;
  }
}
