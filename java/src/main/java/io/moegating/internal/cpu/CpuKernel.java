package io.moegating.internal.cpu;

import java.nio.Buffer;
import org.bytedeco.javacpp.annotation.Namespace;
import org.bytedeco.javacpp.annotation.NoException;
import org.bytedeco.javacpp.annotation.Platform;
import org.bytedeco.javacpp.annotation.Raw;
import org.jspecify.annotations.Nullable;

/** The functions of native/cpu/jni_bridge.h, from which JavaCPP generates the JNI. */
@Platform(include = "jni_bridge.h", library = "jnimoecpu")
@Namespace("moe::cpu::jni")
@NoException
final class CpuKernel {
  static final int OK = 0;
  static final int BIAS_NOT_FINITE = 1;

  private CpuKernel() {}

  static native boolean supports(int instructionSet);

  static native String describe(int status);

  static native long addressOf(@Raw(withEnv = true) Buffer direct);

  /**
   * Runs one task and returns its status. Each tensor is an array, which is pinned for this call
   * alone, and a byte offset in it; or null and an address.
   */
  static native int run(
      int instructionSet,
      long descriptor,
      int descriptorCapacity,
      int step,
      int shard,
      int firstToken,
      int tokens,
      long scratch,
      int scratchBytes,
      long exchange,
      long exchangeBytes,
      long bias,
      @Raw(withEnv = true) @Nullable Object logitsArray,
      long logits,
      @Raw @Nullable Object idsArray,
      long ids,
      @Raw @Nullable Object weightsArray,
      long weights,
      @Raw @Nullable Object scoresArray,
      long scores);
}
