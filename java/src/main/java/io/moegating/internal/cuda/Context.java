package io.moegating.internal.cuda;

import static io.moegating.internal.cuda.Driver.check;
import static org.bytedeco.cuda.global.cudart.cuCtxPopCurrent;
import static org.bytedeco.cuda.global.cudart.cuCtxPushCurrent;
import static org.bytedeco.cuda.global.cudart.cuDevicePrimaryCtxRetain;
import static org.bytedeco.cuda.global.cudart.cuModuleGetFunction;
import static org.bytedeco.cuda.global.cudart.cuModuleLoadData;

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

  void push() {
    check("cuCtxPushCurrent", cuCtxPushCurrent(handle));
  }

  /** Restores whichever context the caller had. */
  void pop() {
    check("cuCtxPopCurrent", cuCtxPopCurrent(null));
  }

  /** Call it outside the context. */
  synchronized CUfunc_st kernel(String module, String name) {
    CUmod_st loaded = modules.computeIfAbsent(module, this::load);
    CUfunc_st kernel = new CUfunc_st();
    push();
    try {
      check("cuModuleGetFunction", cuModuleGetFunction(kernel, loaded, name));
    } finally {
      pop();
    }
    return kernel;
  }

  private CUmod_st load(String module) {
    byte[] ptx = Ptx.read(module, capability);
    ByteBuffer endingInZero = ByteBuffer.allocateDirect(ptx.length + 1).put(0, ptx);
    Pointer image = new Pointer(endingInZero);
    CUmod_st loaded = new CUmod_st();
    push();
    try {
      check("cuModuleLoadData", cuModuleLoadData(loaded, image));
    } finally {
      Reference.reachabilityFence(endingInZero);
      pop();
    }
    return loaded;
  }
}
