package io.moegating.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count_if;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.when;

import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Finds a trace that counts its layers from 1, or counts only those with experts. It overhangs the
 * expected layers at one end and falls short at the other. Setting the overhang aside would leave
 * the rest with their neighbours' biases.
 */
final class LayerShift {
  private LayerShift() {}

  static void refuseIn(Dataset<Row> layerNumbers, KnownLayers expected) {
    if (layerNumbers.isStreaming()) {
      throw new IllegalArgumentException(
          "a stream's layers cannot be checked ahead, so it cannot have both biases and bad rows set aside");
    }
    List<Integer> numbers = expected.numbers();
    int first = numbers.get(0);
    int last = numbers.get(numbers.size() - 1);
    Column layer = col(RoutedColumns.LAYER);
    Row found =
        layerNumbers
            .agg(
                min(when(not(layer.isInCollection(numbers)), layer)).as("stray"),
                count_if(layer.equalTo(first)).as("first"),
                count_if(layer.equalTo(last)).as("last"))
            .first();
    Long stray = found.getAs("stray");
    boolean lacksFirst = found.<Long>getAs("first") == 0;
    boolean lacksLast = found.<Long>getAs("last") == 0;
    if (stray != null && (lacksFirst || lacksLast)) {
      throw new IllegalArgumentException(
          "the trace has layer %d and lacks layer %d, where %s should be, so it may be misnumbered; give its layers the checkpoint's numbers, or expect only those that it has"
              .formatted(stray, lacksFirst ? first : last, expected));
    }
  }
}
