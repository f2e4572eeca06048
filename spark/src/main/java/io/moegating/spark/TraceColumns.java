package io.moegating.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.types.DataTypes.ByteType;
import static org.apache.spark.sql.types.DataTypes.DoubleType;
import static org.apache.spark.sql.types.DataTypes.FloatType;
import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.apache.spark.sql.types.DataTypes.LongType;
import static org.apache.spark.sql.types.DataTypes.ShortType;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Finds and checks the columns of a trace, and puts them where the executors look for them. */
final class TraceColumns {
  /** Places in an arranged row. */
  static final int LOGITS = 0;

  static final int LAYER = 1;
  static final int FIRST_KEPT = 2;

  private static final String USUAL_LAYER_NAME = "layer";

  private final Dataset<Row> trace;
  private final StructField logits;
  private final @Nullable StructField layer;

  TraceColumns(Dataset<Row> trace, String logitsName, @Nullable String layerName) {
    this.trace = trace;
    logits = required(logitsName);
    layer = layerName == null ? find(USUAL_LAYER_NAME).orElse(null) : required(layerName);
    if (!(logits.dataType() instanceof ArrayType array
        && List.of(FloatType, DoubleType).contains(array.elementType()))) {
      throw wrongType(logits, "array<float> or array<double>");
    }
    if (layer != null
        && !List.of(ByteType, ShortType, IntegerType, LongType).contains(layer.dataType())) {
      throw wrongType(layer, "of whole numbers");
    }
  }

  boolean hasLayer() {
    return layer != null;
  }

  /** The column of layers alone, as longs. */
  Dataset<Row> layerNumbers() {
    return trace.select(
        column(Objects.requireNonNull(layer)).cast(LongType).as(RoutedColumns.LAYER));
  }

  /** All but the logits. */
  List<StructField> kept() {
    return Arrays.stream(trace.schema().fields()).filter(field -> !field.equals(logits)).toList();
  }

  /** The logits as floats, the layer as a long, and then the kept columns. */
  Dataset<Row> arranged(KnownLayers layers) {
    List<Column> columns = new ArrayList<>();
    columns.add(column(logits).cast(DataTypes.createArrayType(FloatType)).as(logits.name()));
    Column number = layer == null ? lit(layers.only()) : column(layer);
    columns.add(number.cast(LongType).as(RoutedColumns.LAYER));
    kept().forEach(field -> columns.add(column(field)));
    return trace.select(columns.toArray(Column[]::new));
  }

  /** Refuses a column that one of ours would hide or replace. */
  static void checkNotAmong(List<StructField> fields, String ours) {
    if (fields.stream().anyMatch(field -> field.name().equalsIgnoreCase(ours))) {
      throw new IllegalArgumentException(
          "the trace has a column '" + ours + "' already; rename or drop it");
    }
  }

  /** As Spark does by default, it ignores case. */
  private Optional<StructField> find(String name) {
    List<StructField> found =
        Arrays.stream(trace.schema().fields())
            .filter(field -> field.name().equalsIgnoreCase(name))
            .toList();
    if (found.size() > 1) {
      throw new IllegalArgumentException("the trace has several columns named '" + name + "'");
    }
    return found.stream().findFirst();
  }

  private StructField required(String name) {
    return find(name)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "the trace has no column '%s', only %s"
                        .formatted(name, String.join(", ", trace.columns()))));
  }

  /** Quoted, or a dot in the name would reach into a struct. */
  static Column column(StructField field) {
    return col("`" + field.name().replace("`", "``") + "`");
  }

  private static IllegalArgumentException wrongType(StructField field, String expected) {
    return new IllegalArgumentException(
        "column '%s' is %s, but must be %s"
            .formatted(field.name(), field.dataType().simpleString(), expected));
  }
}
