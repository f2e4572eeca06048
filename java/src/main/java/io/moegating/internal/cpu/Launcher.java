package io.moegating.internal.cpu;

import io.moegating.InstructionSet;
import io.moegating.internal.Arguments;
import io.moegating.tiling.internal.CpuFootprint;
import io.moegating.tiling.internal.Descriptor;
import io.moegating.tiling.internal.Tiling;
import io.moegating.tiling.internal.Workload;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The native side of one call: its descriptor, tensors and working memory. The calling thread sets
 * it up; then any thread may run tasks, each from a seat of its own.
 */
final class Launcher {
  /** The kernel reads the bias in whole vectors. */
  private static final int BIAS_SLACK = 16;

  final Tensor logits = new Tensor();
  final Tensor ids = new Tensor();
  final Tensor weights = new Tensor();
  final Tensor scores = new Tensor();

  private NativeBlock descriptor = NativeBlock.allocate(1);
  private NativeBlock biasCopy = NativeBlock.allocate(1);
  private NativeBlock exchange = NativeBlock.allocate(1);
  private NativeBlock[] scratch = {};
  private long exchangeBytes;
  private int instructionSet;
  private int biasLength;

  /** Makes room for any tiling of a workload, so that no later number of tokens allocates. */
  void reserve(Workload workload, int seats) {
    descriptor = descriptor.orLarger(Descriptor.bytesFor(seats));
    biasCopy = biasCopy.orLarger((long) (workload.experts() + BIAS_SLACK) * Float.BYTES);
    if (seats > 1) {
      exchange = exchange.orLarger((long) seats * CpuFootprint.partBytes(workload));
    }
    if (scratch.length < seats) {
      scratch = Arrays.copyOf(scratch, seats);
    }
    int bytes = CpuFootprint.threadBytes(workload);
    for (int seat = 0; seat < seats; seat++) {
      scratch[seat] =
          scratch[seat] == null ? NativeBlock.allocate(bytes) : scratch[seat].orLarger(bytes);
    }
  }

  void describe(Workload workload, Tiling tiling, long rowStride, int seats) {
    Descriptor.write(descriptor.views().bytes(), workload, tiling, rowStride);
    int parts = tiling.parts(workload);
    exchangeBytes = parts == 1 ? 0 : (long) parts * CpuFootprint.partBytes(workload);
    int users = tiling.expertShards() > 1 ? tiling.tokenShards() : seats;
    exchange = exchange.orLarger(users * exchangeBytes);
  }

  void use(InstructionSet set) {
    instructionSet = set.ordinal();
  }

  /** Copies the bias, so that every task sees the same one. */
  void setBias(float @Nullable [] bias) {
    biasLength = bias == null ? 0 : bias.length;
    if (bias != null) {
      biasCopy.views().floats().put(0, bias);
    }
  }

  /**
   * Runs one task on this thread.
   *
   * @param exchangeSlot the band, for rows cut between threads; otherwise the seat
   */
  void run(int seat, int exchangeSlot, Step step, int shard, int firstToken, int tokens) {
    NativeBlock own = scratch[seat];
    int status =
        CpuKernel.run(
            instructionSet,
            descriptor.address(),
            descriptor.bytes(),
            step.ordinal(),
            shard,
            firstToken,
            tokens,
            own.address(),
            own.bytes(),
            exchange.address() + exchangeSlot * exchangeBytes,
            exchangeBytes,
            biasLength == 0 ? 0 : biasCopy.address(),
            logits.array,
            logits.start,
            ids.array,
            ids.start,
            weights.array,
            weights.start,
            scores.array,
            scores.start);
    if (status != CpuKernel.OK) {
      fail(status, shard);
    }
  }

  private void fail(int status, int shard) {
    if (status == CpuKernel.BIAS_NOT_FINITE) {
      float[] bias = new float[biasLength];
      biasCopy.views().floats().get(0, bias);
      Arguments.checkFinite(bias);
    }
    throw new IllegalStateException(
        "the cpu kernel refused shard " + shard + ": " + CpuKernel.describe(status));
  }

  void releaseTensors() {
    logits.release();
    ids.release();
    weights.release();
    scores.release();
  }
}
