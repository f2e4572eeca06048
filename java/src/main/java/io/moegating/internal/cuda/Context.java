package io.moegating.internal.cuda;

import static io.moegating.internal.cuda.Driver.check;
import static org.bytedeco.cuda.global.cudart.CU_STREAM_CAPTURE_MODE_RELAXED;
import static org.bytedeco.cuda.global.cudart.cuCtxPopCurrent;
import static org.bytedeco.cuda.global.cudart.cuCtxPushCurrent;
import static org.bytedeco.cuda.global.cudart.cuDevicePrimaryCtxRetain;
import static org.bytedeco.cuda.global.cudart.cuModuleGetFunction;
import static org.bytedeco.cuda.global.cudart.cuModuleLoadData;
import static org.bytedeco.cuda.global.cudart.cuThreadExchangeStreamCaptureMode;

import io.moegating.internal.Pool;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.bytedeco.cuda.cudart.CUctx_st;
import org.bytedeco.cuda.cudart.CUfunc_st;
import org.bytedeco.cuda.cudart.CUmod_st;
import org.bytedeco.javacpp.Pointer;

/**
 * A GPU's primary context, which the CUDA runtime and so most other libraries use too, and the
 * modules loaded into it. Both are kept until the process ends: compiling a module is slow, and a
 * caller's graph may launch its kernel long after the gate is closed.
 */
final class Context {
  private static final Map<Integer, Context> OF_DEVICE = new HashMap<>();
  private static final Pool<int[]> MODES = new Pool<>(() -> new int[1]);

  private final CUctx_st handle = new CUctx_st();
  private final int capability;
  private final Map<String, CUmod_st> modules = new HashMap<>();

  private Context(Gpu gpu) {
    check("cuDevicePrimaryCtxRetain", cuDevicePrimaryCtxRetain(handle, gpu.handle()));
    capability = gpu.capability();
  }

  static synchronized Context of(Gpu gpu) {
    return OF_DEVICE.computeIfAbsent(gpu.ordinal(), ordinal -> new Context(gpu));
  }

  /**
   * Also relaxes the thread's capture mode, and returns the one that it had. Otherwise, while any
   * thread captures a graph, allocating or waiting would fail and ruin that capture. Our memory and
   * streams are never part of one.
   */
  int push() {
    check("cuCtxPushCurrent", cuCtxPushCurrent(handle));
    return exchangeCaptureMode(CU_STREAM_CAPTURE_MODE_RELAXED);
  }

  /** Restores whichever context and capture mode the caller had. */
  void pop(int captureMode) {
    exchangeCaptureMode(captureMode);
    check("cuCtxPopCurrent", cuCtxPopCurrent(null));
  }

  private static int exchangeCaptureMode(int mode) {
    int[] exchanged = MODES.take();
    exchanged[0] = mode;
    check("cuThreadExchangeStreamCaptureMode", cuThreadExchangeStreamCaptureMode(exchanged));
    int previous = exchanged[0];
    MODES.giveBack(exchanged);
    return previous;
  }

  /** Call it outside the context. */
  synchronized CUfunc_st kernel(String module, String name) {
    CUmod_st loaded = modules.computeIfAbsent(module, this::load);
    CUfunc_st kernel = new CUfunc_st();
    int captureMode = push();
    try {
      check("cuModuleGetFunction", cuModuleGetFunction(kernel, loaded, name));
    } finally {
      pop(captureMode);
    }
    return kernel;
  }

  private CUmod_st load(String module) {
    byte[] ptx = Ptx.read(module, capability);
    ByteBuffer endingInZero = ByteBuffer.allocateDirect(ptx.length + 1).put(0, ptx);
    Pointer image = new Pointer(endingInZero);
    CUmod_st loaded = new CUmod_st();
    int captureMode = push();
    try {
      check("cuModuleLoadData", cuModuleLoadData(loaded, image));
    } finally {
      Reference.reachabilityFence(endingInZero);
      pop(captureMode);
    }
    return loaded;
  }
}
