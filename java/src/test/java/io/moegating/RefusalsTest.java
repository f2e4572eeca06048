package io.moegating;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** A bad argument is refused with its name, its value and what is allowed. */
class RefusalsTest {
  private final Gate gate = MoeGatingTopK.open(GateSpec.of(4, 2));
  private final Logits logits = Logits.of(new float[12], 3, 4);
  private final Routing out = Routing.allocate(3, 2);

  private static void refused(String message, Executable call) {
    String actual = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(actual.startsWith(message), actual);
  }

  private static GateSpec.Builder spec() {
    return GateSpec.builder(8, 3);
  }

  @Test
  void rules() {
    refused("experts is 0, but must be 1 to 65536", () -> GateSpec.of(0, 1));
    refused("experts is 65537", () -> GateSpec.of(65_537, 1));
    refused("k is 9, but must be 1 to 8", () -> GateSpec.of(8, 9));
    refused("k is 3, but must be 1 to 2", spec().groups(4, 1, GroupScore.MAX)::build);
    refused(
        "groups is 3, but must be a positive divisor", spec().groups(3, 1, GroupScore.MAX)::build);
    refused("groupsKept is 5, but must be 1 to 4", spec().groups(4, 5, GroupScore.MAX)::build);
    refused(
        "groups is 8, but must be 1 to 4: top2sum", spec().groups(8, 4, GroupScore.TOP2SUM)::build);
    refused("epsilon is -1.0", spec().epsilon(-1)::build);
    refused("epsilon is NaN", spec().epsilon(Float.NaN)::build);
    refused("scale is 0.0, but must be 1e-9 to 1e9", spec().scale(0)::build);
    refused("threads is 0", () -> GateOptions.on(Backend.CPU).withThreads(0));
  }

  @Test
  void views() {
    refused("logits holds 11 values, too few", () -> Logits.of(new float[11], 3, 4));
    refused("logits holds 12 values, too few", () -> logits.strided(1, 4));
    refused("logits holds 12 values, too few", () -> logits.strided(0, Long.MAX_VALUE));
    refused("stride is 3, but must be at least the 4 experts", () -> logits.strided(0, 3));
    refused("offset is -1", () -> logits.strided(-1, 4));
    refused("type is FLOAT32", () -> Logits.of(new short[8], LogitType.FLOAT32, 1, 4));
    refused(
        "logits is a big-endian",
        () -> Logits.of(ByteBuffer.allocate(16), LogitType.FLOAT32, 1, 4));
    refused("logits is a Heap", () -> Logits.of(DoubleBuffer.allocate(4), LogitType.FLOAT32, 1, 4));
    refused("logits is a Heap", () -> Logits.of(IntBuffer.allocate(4), LogitType.FLOAT32, 1, 4));
    refused(
        "ids is read-only",
        () -> Routing.of(IntBuffer.allocate(2).asReadOnlyBuffer(), FloatBuffer.allocate(2), 2));
    refused(
        "the length of scores is 11, but must be at least 12",
        () -> out.withScores(new float[11], 4));
  }

  @Test
  void calls() {
    refused("the experts of logits is 3", () -> gate.route(Logits.of(new float[3], 1, 3), out));
    refused("the k of out is 1", () -> gate.route(logits, Routing.allocate(3, 1)));
    refused("the tokens that out holds is 2", () -> gate.route(logits, Routing.allocate(2, 2)));
    refused("the length of bias is 3", () -> gate.route(logits, new float[3], out));
    refused("tokens is 3, but must be 0 to 2", () -> gate.route(logits, 1, 3, null, out));
    refused("firstToken is -1", () -> gate.route(logits, -1, 1, null, out));
    refused("the length of row 1 is 1", () -> MoeGatingTopK.run(new float[][] {{1, 2}, {1}}, 1));
  }

  @Test
  void nulls() {
    Class<NullPointerException> refusal = NullPointerException.class;
    assertEquals("logits", assertThrows(refusal, () -> gate.route(null, out)).getMessage());
    assertEquals("out", assertThrows(refusal, () -> gate.route(logits, null)).getMessage());
  }

  @Test
  void resultsOverTheInput() {
    float[] shared = new float[12];
    Logits input = Logits.of(shared, 3, 4);
    refused(
        "logits, ids, weights and scores overlap",
        () -> gate.route(input, out.withScores(shared, 4)));
    refused("logits, ids", () -> gate.route(input, Routing.of(new int[6], shared, 2)));
    gate.route(input, 2, 1, null, Routing.of(new int[6], shared, 2));
  }

  @Test
  void resultsOverEachOtherInNativeMemory() {
    assumeTrue(gate.backend() == Backend.CPU);
    ByteBuffer block = ByteBuffer.allocateDirect(48).order(ByteOrder.nativeOrder());
    IntBuffer ids = block.asIntBuffer();
    FloatBuffer weights = block.asFloatBuffer();
    refused("logits, ids", () -> gate.route(logits, Routing.of(ids, weights.position(5), 2)));
    gate.route(logits, Routing.of(ids, weights.position(6), 2));
  }

  @Test
  void aBadBiasEvenWithNoTokens() {
    float[][] none = {};
    refused("the length of bias is 3", () -> MoeGatingTopK.run(none, gate.spec(), new float[3]));
    refused(
        "bias[1] is NaN", () -> gate.route(logits, 0, 0, new float[] {0, Float.NaN, 0, 0}, out));
  }
}
