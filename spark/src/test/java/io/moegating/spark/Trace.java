package io.moegating.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.moegating.Backend;
import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.Logits;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.formats.internal.routing.LoadTable;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** A seeded trace whose layers are mixed, and what the reference makes of it without Spark. */
record Trace(GateSpec spec, List<Integer> layers, boolean isBiased, int tokens) {
  private static final float[] ODD_LOGITS = {
    Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, -0f, 0f, Float.MIN_VALUE
  };

  static Dataset<Row> dataset(String schema, int partitions, List<Row> rows) {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(LocalSpark.SESSION.sparkContext());
    return LocalSpark.SESSION.createDataFrame(
        context.parallelize(rows, partitions), StructType.fromDDL(schema));
  }

  Dataset<Row> toDataset(int partitions) {
    return dataset(
        "token int, logits array<float>, layer int",
        partitions,
        IntStream.range(0, tokens)
            .mapToObj(token -> RowFactory.create(token, logitsOf(token), layerOf(token)))
            .toList());
  }

  Map<Integer, float[]> biases() {
    Map<Integer, float[]> biases = new TreeMap<>();
    for (int layer : layers) {
      SplittableRandom random = new SplittableRandom(-1L - layer);
      float[] bias = new float[spec.experts()];
      for (int expert = 0; expert < bias.length; expert++) {
        bias[expert] = random.nextFloat() - 0.5f;
      }
      biases.put(layer, bias);
    }
    return biases;
  }

  /** Every token must be there once, in order, with the reference's bits. */
  void assertRouted(List<Row> rows) {
    assertEquals(tokens, rows.size(), "rows");
    List<Routing> expected = reference();
    for (int token = 0; token < tokens; token++) {
      Row row = rows.get(token);
      String where = "token " + token + " of " + this;
      assertEquals(token, row.<Integer>getAs("token"), where);
      assertEquals(layerOf(token), row.<Integer>getAs("moe_layer"), where);
      List<Integer> ids = row.getList(row.fieldIndex("moe_ids"));
      List<Float> weights = row.getList(row.fieldIndex("moe_weights"));
      Routing routing = expected.get(token);
      assertArrayEquals(routing.experts(0), ids.stream().mapToInt(id -> id).toArray(), where);
      assertArrayEquals(
          IntStream.range(0, spec.k())
              .map(rank -> Float.floatToRawIntBits(routing.weight(0, rank)))
              .toArray(),
          weights.stream().mapToInt(Float::floatToRawIntBits).toArray(),
          where);
    }
  }

  String loadTable() {
    Map<Integer, long[]> counts = new TreeMap<>();
    List<Routing> expected = reference();
    for (int token = 0; token < tokens; token++) {
      long[] load = counts.computeIfAbsent(layerOf(token), layer -> new long[spec.experts()]);
      for (int expert : expected.get(token).experts(0)) {
        load[expert]++;
      }
    }
    return LoadTable.text(counts, spec.experts(), ',');
  }

  private List<Routing> reference() {
    Map<Integer, float[]> biases = isBiased ? biases() : Map.of();
    try (Gate gate = MoeGatingTopK.open(spec, Backend.REFERENCE)) {
      return IntStream.range(0, tokens)
          .mapToObj(
              token -> {
                Routing routing = Routing.allocate(1, spec.k());
                Logits logits = Logits.of(logitsOf(token), 1, spec.experts());
                gate.route(logits, biases.get(layerOf(token)), routing);
                return routing;
              })
          .toList();
    }
  }

  private int layerOf(int token) {
    return layers.get(new SplittableRandom(token).nextInt(layers.size()));
  }

  private float[] logitsOf(int token) {
    SplittableRandom random = new SplittableRandom((long) tokens + token);
    float[] logits = new float[spec.experts()];
    for (int expert = 0; expert < logits.length; expert++) {
      boolean isOdd = random.nextInt(200) == 0;
      logits[expert] =
          isOdd ? ODD_LOGITS[random.nextInt(ODD_LOGITS.length)] : random.nextFloat() * 8 - 4;
    }
    return logits;
  }
}
