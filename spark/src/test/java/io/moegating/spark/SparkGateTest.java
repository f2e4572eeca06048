package io.moegating.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.udf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.EpsilonMode;
import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.ScoreFunction;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SparkGateTest {
  private static final SparkGate TOP_1_OF_2 = SparkGate.of(GateSpec.of(2, 1));
  private static final AtomicInteger FAILED_TASKS = new AtomicInteger();

  static Stream<Trace> traces() {
    GateSpec everyRule =
        GateSpec.builder(24, 5)
            .score(ScoreFunction.SQRTSOFTPLUS)
            .groups(4, 2, GroupScore.TOP2SUM)
            .epsilon(7)
            .epsilonMode(EpsilonMode.MAX)
            .scale(1.5f)
            .build();
    GateSpec widest = GateSpec.builder(GateSpec.MAX_EXPERTS, 3).renormalize(false).build();
    // Each partition of the first two holds more than a batch, and one of the last holds nothing.
    return Stream.of(
        new Trace(everyRule, List.of(0, 7, 4095), true, 2051),
        new Trace(widest, List.of(2), false, 10),
        new Trace(GateSpec.of(1, 1), List.of(1), false, 1));
  }

  @ParameterizedTest
  @MethodSource("traces")
  void givesTheReferencesBitsInOrder(Trace trace) {
    SparkGate gate = SparkGate.of(trace.spec());
    gate = trace.isBiased() ? gate.withBiases(trace.biases()) : gate;
    trace.assertRouted(gate.route(trace.toDataset(2)).collectAsList());
  }

  @Test
  void countsExactlyWhenTasksFailHalfwayAndAreRetried() {
    Trace trace = new Trace(GateSpec.of(8, 2), List.of(1, 2), false, 200);
    UDF1<Integer, Boolean> failsOnce =
        token -> {
          if (token % 100 == 50 && TaskContext.get().attemptNumber() == 0) {
            FAILED_TASKS.incrementAndGet();
            throw new IllegalStateException("planted");
          }
          return true;
        };
    Dataset<Row> routed =
        SparkGate.of(trace.spec())
            .route(trace.toDataset(2))
            .filter(udf(failsOnce, DataTypes.BooleanType).apply(col("token")));
    assertEquals(trace.loadTable(), SparkGate.loadTable(routed));
    assertEquals(2, FAILED_TASKS.get());
  }

  @Test
  void roundsDoublesAndKeepsColumnsOfAnyName() {
    Metadata unit = Metadata.fromJson("{\"unit\": \"words\"}");
    Dataset<Row> trace =
        Trace.dataset(
                "`a.b``c` string, `router logits` array<double>, depth tinyint, note string",
                1,
                List.of(
                    RowFactory.create("tie", new double[] {1, 1 + 1e-12}, (byte) 9, null),
                    RowFactory.create("huge", new double[] {-1e300, 1e300}, (byte) 2, "kept")))
            .withMetadata("note", unit);
    Dataset<Row> routed =
        TOP_1_OF_2.withLogitsColumn("router logits").withLayerColumn("Depth").route(trace);
    assertEquals(
        "a.b`c depth note moe_layer moe_ids moe_weights moe_backend moe_error",
        String.join(" ", routed.columns()));
    assertEquals(unit, routed.schema().apply("note").metadata());
    assertEquals(
        List.of("tie 9 null 9 [0]", "huge 2 kept 2 [1]"),
        routed.collectAsList().stream()
            .map(
                r ->
                    "%s %s %s %s %s"
                        .formatted(r.get(0), r.get(1), r.get(2), r.get(3), r.getList(4)))
            .toList());
  }

  private static Dataset<Row> goodAndBadRows() {
    float[] fine = {0, 1};
    return Trace.dataset(
        "name string, layer long, logits array<float>",
        1,
        List.of(
            RowFactory.create("nan", 3L, new float[] {Float.NaN, Float.NaN}),
            RowFactory.create("short", 3L, new float[] {1}),
            RowFactory.create("long", 3L, new float[] {1, 2, 3}),
            RowFactory.create("none", 3L, null),
            RowFactory.create("hole", 3L, new Float[] {1f, null}),
            RowFactory.create("nowhere", null, fine),
            RowFactory.create("unknown", 4L, fine),
            RowFactory.create("wraps", (1L << 32) + 3, fine),
            RowFactory.create("fine", 3L, fine)));
  }

  @Test
  void setsBadRowsAsideWithTheirReasons() {
    Dataset<Row> routed =
        TOP_1_OF_2
            .withBiases(Map.of(3, new float[2]))
            .withBadRowsSetAside()
            .route(goodAndBadRows());
    assertEquals(
        Arrays.asList(
            null,
            "it has 1 logits, not 2",
            "it has 3 logits, not 2",
            "its logits are null",
            "the logit of expert 1 is null",
            "its layer is null",
            "its layer is 4, not among layer 3",
            "its layer is 4294967299, not among layer 3",
            null),
        routed.collectAsList().stream().map(row -> row.getAs("moe_error")).toList());
    assertEquals("layer,expert_0,expert_1\n3,1,1\n", SparkGate.loadTable(routed));
  }

  @Test
  void doesNotLetSettingAsideHideLayersThatAreShiftedEitherWay() {
    Dataset<Row> trace = goodAndBadRows().where("layer in (3, 4)");
    float[] zeros = new float[2];
    SparkGate gate = TOP_1_OF_2.withBadRowsSetAside();
    assertRefused(
        "has layer 3 and lacks layer 5",
        () -> gate.withBiases(Map.of(4, zeros, 5, zeros)).route(trace));
    assertRefused(
        "has layer 4 and lacks layer 2",
        () -> gate.withBiases(Map.of(2, zeros, 3, zeros)).route(trace));
    Dataset<Row> fromOne =
        trace.drop("layer").crossJoin(LocalSpark.SESSION.range(1, 5).toDF("layer"));
    assertRefused(
        "runs from layer 1 to 4", () -> gate.withBiases(Map.of(2, zeros, 3, zeros)).route(fromOne));
    Dataset<Row> partial = gate.withBiases(Map.of(2, zeros, 3, zeros, 4, zeros)).route(trace);
    assertEquals(4, partial.where("moe_error is not null").count());
  }

  @Test
  void namesTheBadRowThatFailsTheJob() {
    Dataset<Row> routed = TOP_1_OF_2.route(goodAndBadRows());
    Throwable cause = assertThrows(SparkException.class, routed::collectAsList).getCause();
    assertInstanceOf(IllegalArgumentException.class, cause);
    assertEquals(
        "bad row {name=short, layer=3}, number 1 of partition 0: it has 1 logits, not 2",
        cause.getMessage());
  }

  @Test
  void refusesWhatItCannotRouteBeforeAnyJob() {
    Dataset<Row> trace = goodAndBadRows();
    float[] zeros = new float[2];
    assertRefused("no column 'x', only name,", () -> TOP_1_OF_2.withLogitsColumn("x").route(trace));
    assertRefused("no column 'x'", () -> TOP_1_OF_2.withLayerColumn("x").route(trace));
    assertRefused("must be array<float>", () -> TOP_1_OF_2.withLogitsColumn("name").route(trace));
    assertRefused("of whole numbers", () -> TOP_1_OF_2.withLayerColumn("name").route(trace));
    assertRefused("'moe_ids' already", () -> TOP_1_OF_2.route(trace.withColumn("MOE_IDS", lit(1))));
    assertRefused(
        "to tell layers 3-4 apart",
        () -> TOP_1_OF_2.withBiases(Map.of(3, zeros, 4, zeros)).route(trace.drop("layer")));
    assertRefused("has 1 values", () -> TOP_1_OF_2.withBiases(Map.of(0, new float[1])));
    assertRefused("finite", () -> TOP_1_OF_2.withBiases(Map.of(0, new float[] {0, Float.NaN})));
    assertRefused("0 to 4095", () -> TOP_1_OF_2.withBiases(Map.of(4096, zeros)));
    assertRefused("no layer", () -> TOP_1_OF_2.withBiases(Map.of()));
  }

  @Test
  void countsFromTheLayersAndIdsAlone() {
    Dataset<Row> routed = TOP_1_OF_2.withBadRowsSetAside().route(goodAndBadRows());
    assertEquals(
        SparkGate.loadTable(routed), SparkGate.loadTable(routed.select("moe_layer", "moe_ids")));
  }

  @Test
  void countsARoutingThatVersion1Stored() {
    Dataset<Row> stored =
        LocalSpark.SESSION.read().parquet("src/test/resources/routing-v1.parquet");
    assertEquals("layer,expert_0,expert_1\n5,0,2\n9,1,0\n", SparkGate.loadTable(stored));
  }

  @Test
  void countsOnlyARoutingOfAKnownVersion() {
    Dataset<Row> trace = goodAndBadRows();
    Metadata newer = Metadata.fromJson("{\"moe_routing_version\": 2}");
    assertRefused("it is no routing", () -> SparkGate.loadTable(trace));
    assertRefused(
        "of version 2",
        () -> SparkGate.loadTable(TOP_1_OF_2.route(trace).withMetadata("moe_ids", newer)));
  }

  private static void assertRefused(String reason, Executable call) {
    String message = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(message.contains(reason), message);
  }
}
