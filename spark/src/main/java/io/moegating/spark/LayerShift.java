package io.moegating.spark;

import static org.apache.spark.sql.functions.bool_or;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.when;

import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Finds a trace that counts its layers from 1, or counts only those with experts. Setting its stray
 * rows aside would leave the rest with their neighbours' biases.
 */
final class LayerShift {
  static final String RULE =
      "layers must have the checkpoint's numbers, which count from 0 and include dense layers";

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
                bool_or(layer.equalTo(first)).as("hasFirst"),
                bool_or(layer.equalTo(last)).as("hasLast"),
                min(layer).equalTo(1).and(max(layer).equalTo(last + 1)).as("countsFrom1"))
            .first();
    Long stray = found.getAs("stray");
    if (stray == null) {
      return;
    }
    boolean hasFirst = found.getAs("hasFirst");
    boolean hasLast = found.getAs("hasLast");
    if (!hasFirst || !hasLast) {
      throw refusal(
          "has layer " + stray + " and lacks layer " + (hasFirst ? last : first), expected);
    }
    // Its rows of dense or hash-routed layers then stand in for the first expected one.
    if (found.<Boolean>getAs("countsFrom1")) {
      throw refusal("runs from layer 1 to " + (last + 1), expected);
    }
  }

  private static IllegalArgumentException refusal(String evidence, KnownLayers expected) {
    return new IllegalArgumentException(
        "the trace %s, where %s should be, so it may be misnumbered; %s; if they do, drop the rows of other layers first"
            .formatted(evidence, expected, RULE));
  }
}
