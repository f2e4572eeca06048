package io.moegating.golden;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.moegating.Backend;
import io.moegating.DeviceLogits;
import io.moegating.DeviceRouting;
import io.moegating.Gate;
import io.moegating.GateOptions;
import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.LogitType;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.golden.RandomBatches.Row;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Routing on device addresses, on the caller's stream. */
@ExtendWith(StandInDriver.class)
class CudaAddressesTest {
  private static final GateSpec SPEC = GateSpec.of(40, 3);

  private static Gate open(GateSpec spec, int device) {
    return MoeGatingTopK.open(spec, GateOptions.on(Backend.CUDA).withDevice(device));
  }

  private static boolean isThere(int device) {
    return Backend.CUDA.status().detail().contains("device " + device + ":");
  }

  /** The stand-in's second device is an sm_75, which has the kernels without redux. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void givesTheReferenceBitsAtAnyOffsetAndStride(int device) {
    assumeTrue(isThere(device), "no such device");
    BackendSuite.forSeeds(
        80,
        batches -> {
          Batch batch = batches.next();
          Random random = batches.random();
          boolean withScores = random.nextInt(3) == 0;
          try (Gate gate = open(batch.spec, device);
              GpuCaller gpu = new GpuCaller(device)) {
            DeviceLogits logits = gpu.upload(batch, random.nextInt(5), random.nextInt(5));
            DeviceRouting out = gpu.results(batch, withScores);
            gate.enqueue(logits, batch.tokens, gpu.upload(batch.bias), out, gpu.stream);
            Routing routing = gpu.download(out, batch.spec.experts());
            SameBits.assertSame(batch, batch.routeOnReference(withScores), routing, withScores);
          }
        });
  }

  /** On a real GPU's many multiprocessors, the other tests' batches give each block one token. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void everyKernelFillsItsBlocks(int device) {
    fillBlocks(device, "fast_8x4", 32, 8, 33);
    fillBlocks(device, "fast_16x4", 64, 16, 17);
    fillBlocks(device, "fast_32x4", 128, 32, 9);
    fillBlocks(device, "fast_32x8", 256, 31, 9);
    fillBlocks(device, "fast_32x12", 384, 32, 9);
    fillBlocks(device, "fast_32x16", 512, 31, 9);
    fillBlocks(device, "fast_32x24", 768, 32, 5);
    fillBlocks(device, "fast_32x32", 1024, 32, 5);
    fillBlocks(device, "general", 1028, 33, 2);
  }

  /** The stand-in's third device has an H100's multiprocessors. */
  @Test
  void fillsTheGridOfALargeChip() {
    fillBlocks(2, "fast_32x8", 256, 8, 9);
  }

  private static void fillBlocks(int device, String kernel, int experts, int k, int tokensOfShard) {
    assumeTrue(isThere(device), "no such device");
    GateSpec spec = GateSpec.builder(experts, k).groups(4, 2, GroupScore.TOP2SUM).build();
    try (Gate gate = open(spec, device);
        GpuCaller gpu = new GpuCaller(device)) {
      assertTrue(gate.toString().contains("kernel " + kernel + ")"), gate.toString());
      int tokens = tokensOfShard * gpu.multiprocessors() - 1;
      Batch batch = new RandomBatches(experts + device).batch(spec, tokens, Row.values());
      DeviceRouting out = gpu.results(batch, false);
      gate.enqueue(gpu.upload(batch, 0, 0), tokens, gpu.upload(batch.bias), out, gpu.stream);
      SameBits.assertSame(batch, batch.routeOnReference(false), gpu.download(out, experts), false);
    }
  }

  @Test
  void aCapturedCallRunsOnLaterLogitsEvenAfterTheGateIsClosed() {
    Batch first = Batch.of(SPEC, new float[9 * 40], null);
    float[] values = new float[9 * 40];
    Random random = new Random(1);
    for (int i = 0; i < values.length; i++) {
      values[i] = random.nextFloat();
    }
    Batch later = Batch.of(SPEC, values, null);
    try (GpuCaller gpu = new GpuCaller(0)) {
      DeviceLogits logits = gpu.upload(first, 0, 0);
      DeviceRouting out = gpu.results(first, false);
      Runnable replay;
      try (Gate gate = open(SPEC, 0)) {
        replay = gpu.capture(() -> gate.enqueue(logits, 9, 0, out, gpu.stream));
        gate.enqueue(logits, 2, 0, out, gpu.stream);
      }
      gpu.write(logits.address(), later.bytes);
      replay.run();
      SameBits.assertSame(later, later.routeOnReference(false), gpu.download(out, 40), false);
    }
  }

  @Test
  void hostMemoryIsRoutedWhileAnotherThreadCapturesAGraph() {
    Batch batch = new RandomBatches(2).batch(SPEC, 9, Row.values());
    Routing expected = batch.routeOnReference(false);
    Runnable onHost =
        () -> {
          try (Gate gate = open(SPEC, 0)) {
            SameBits.assertSame(batch, expected, batch.routeOn(gate, false), false);
          }
        };
    try (Gate gate = open(SPEC, 0);
        GpuCaller gpu = new GpuCaller(0)) {
      DeviceLogits logits = gpu.upload(batch, 0, 0);
      DeviceRouting out = gpu.results(batch, false);
      long bias = gpu.upload(batch.bias);
      Runnable replay =
          gpu.capture(
              () -> {
                CompletableFuture.runAsync(onHost).join();
                gate.enqueue(logits, 9, bias, out, gpu.stream);
              });
      replay.run();
      SameBits.assertSame(batch, expected, gpu.download(out, 40), false);
    }
  }

  @Test
  void anyBitsInTheBiasGiveDistinctExperts() {
    float[] worst = {Float.NaN, -Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY};
    BackendSuite.forSeeds(
        40,
        batches -> {
          Batch batch = batches.batch(batches.spec(), 3, Row.values());
          int experts = batch.spec.experts();
          float[] bias = new float[experts];
          int kinds = 1 + batches.random().nextInt(worst.length);
          for (int expert = 0; expert < experts; expert++) {
            bias[expert] = worst[batches.random().nextInt(kinds)];
          }
          try (Gate gate = open(batch.spec, 0);
              GpuCaller gpu = new GpuCaller(0)) {
            DeviceRouting out = gpu.results(batch, false);
            gate.enqueue(gpu.upload(batch, 0, 0), 3, gpu.upload(bias), out, gpu.stream);
            Routing routing = gpu.download(out, experts);
            for (int token = 0; token < 3; token++) {
              int[] ids = routing.experts(token);
              long valid =
                  Arrays.stream(ids).filter(id -> id >= 0 && id < experts).distinct().count();
              assertEquals(ids.length, valid, Arrays.toString(ids));
            }
          }
        });
  }

  @Test
  void refusesWhatDoesNotFitBeforeAnyLaunch() {
    DeviceLogits logits = DeviceLogits.of(256, LogitType.FLOAT32, 5, 40);
    DeviceRouting out = DeviceRouting.of(512, 1024, 4, 3);
    assertRefused("address is 0x2,", () -> DeviceLogits.of(2, LogitType.FLOAT32, 5, 40));
    assertRefused("ids is 0x0,", () -> DeviceRouting.of(0, 1024, 4, 3));
    assertRefused("stride is 39,", () -> logits.strided(39));
    try (Gate gate = open(SPEC, 0)) {
      assertRefused("tokens is 6,", () -> gate.enqueue(logits, 6, 0, out, 0));
      assertRefused("the tokens that out holds is 4,", () -> gate.enqueue(logits, 5, 0, out, 0));
      assertRefused("bias is 0x3,", () -> gate.enqueue(logits, 4, 3, out, 0));
    }
    try (Gate gate = MoeGatingTopK.open(SPEC)) {
      assertThrows(UnsupportedOperationException.class, () -> gate.enqueue(logits, 4, 0, out, 0));
    }
  }

  private static void assertRefused(String start, Executable call) {
    String message = assertThrows(IllegalArgumentException.class, call).getMessage();
    assertTrue(message.startsWith(start), message);
  }
}
