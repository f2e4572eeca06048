package io.moegating.spark;

import static org.apache.spark.sql.types.DataTypes.FloatType;
import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.apache.spark.sql.types.DataTypes.StringType;
import static org.apache.spark.sql.types.DataTypes.createArrayType;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The columns that routing adds: a stored format, whose version is in the metadata of the ids. */
final class RoutedColumns {
  static final String LAYER = "moe_layer";
  static final String IDS = "moe_ids";
  static final String WEIGHTS = "moe_weights";
  static final String BACKEND = "moe_backend";
  static final String ERROR = "moe_error";

  private static final long VERSION = 1;
  private static final String VERSION_KEY = "moe_routing_version";
  private static final String EXPERTS_KEY = "moe_experts";

  private RoutedColumns() {}

  static StructType after(List<StructField> kept, int experts) {
    Metadata format =
        new MetadataBuilder().putLong(VERSION_KEY, VERSION).putLong(EXPERTS_KEY, experts).build();
    StructType added =
        new StructType()
            .add(LAYER, IntegerType)
            .add(IDS, createArrayType(IntegerType, false), true, format)
            .add(WEIGHTS, createArrayType(FloatType, false))
            .add(BACKEND, StringType)
            .add(ERROR, StringType);
    for (String name : added.fieldNames()) {
      TraceColumns.checkNotAmong(kept, name);
    }
    return DataTypes.createStructType(
        Stream.concat(kept.stream(), Arrays.stream(added.fields())).toList());
  }

  static Row routed(Row arranged, int layer, int[] ids, float[] weights, String backend) {
    return keptAnd(arranged, layer, ids, weights, backend, null);
  }

  static Row setAside(Row arranged, String reason) {
    return keptAnd(arranged, null, null, null, null, reason);
  }

  private static Row keptAnd(Row arranged, @Nullable Object... added) {
    int kept = arranged.length() - TraceColumns.FIRST_KEPT;
    Object[] values = new Object[kept + added.length];
    for (int i = 0; i < kept; i++) {
      values[i] = arranged.get(TraceColumns.FIRST_KEPT + i);
    }
    System.arraycopy(added, 0, values, kept, added.length);
    return RowFactory.create(values);
  }

  /** The experts in a layer of a routing, which must be of a version that this code knows. */
  static int expertsOf(StructType schema) {
    Metadata format =
        List.of(schema.fieldNames()).contains(IDS)
            ? schema.apply(IDS).metadata()
            : Metadata.empty();
    if (!format.contains(VERSION_KEY)) {
      throw new IllegalArgumentException(
          "it is no routing: it needs the column '"
              + IDS
              + "' with the metadata that route gave it");
    }
    if (format.getLong(VERSION_KEY) > VERSION) {
      throw new IllegalArgumentException(
          "the routing is of version %d, and this library reads up to %d"
              .formatted(format.getLong(VERSION_KEY), VERSION));
    }
    return (int) format.getLong(EXPERTS_KEY);
  }
}
