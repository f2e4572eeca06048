package io.moegating.internal.cuda;

import static io.moegating.internal.cuda.Driver.check;
import static org.bytedeco.cuda.global.cudart.cuLaunchKernel;

import io.moegating.internal.cuda.DispatchJob.Value;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.bytedeco.cuda.cudart.CUfunc_st;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;

/** Launches native/cuda/dispatch.cu. An instance serves one thread at a time. */
public final class DispatchKernel {
  private final String description;
  private final Context context;
  private final CUfunc_st kernel;
  private final Handles handles = new Handles();

  /** The address of the one parameter, and then the parameter, which the driver copies. */
  private final ByteBuffer block =
      ByteBuffer.allocateDirect(Long.BYTES + DispatchJob.BYTES).order(ByteOrder.LITTLE_ENDIAN);

  private final PointerPointer<?> parameters = new PointerPointer<>(new Pointer(block));
  private final DispatchJob job = new DispatchJob(block.slice(Long.BYTES, DispatchJob.BYTES));

  private DispatchKernel(Gpu gpu) {
    description = gpu.toString();
    context = Context.of(gpu);
    kernel = context.kernel("dispatch", "dispatch");
    block.putLong(0, parameters.address() + Long.BYTES);
  }

  /** The driver must have been started. */
  static DispatchKernel load(int device) {
    Gpu gpu = Gpu.numbered(device);
    gpu.requireSupported();
    return new DispatchKernel(gpu);
  }

  /** What {@link #enqueue} will run. */
  public DispatchJob job() {
    return job;
  }

  public void enqueue(long stream) {
    int captureMode = context.push();
    try {
      if (job.chunks() == 1) {
        launch(job.phases(), 1, stream);
        return;
      }
      // Blocks can wait for each other only between launches.
      for (int phase = DispatchJob.PAD; phase <= DispatchJob.PLACE; phase *= 2) {
        if ((job.phases() & phase) != 0) {
          launch(phase, phase == DispatchJob.SCAN ? 1 : job.chunks(), stream);
        }
      }
    } finally {
      context.pop(captureMode);
    }
  }

  private void launch(int phases, int blocks, long stream) {
    job.set(Value.PHASES, phases);
    check(
        "cuLaunchKernel",
        cuLaunchKernel(
            kernel,
            blocks,
            1,
            1,
            DispatchJob.THREADS,
            1,
            1,
            0,
            handles.stream(stream),
            parameters,
            (PointerPointer<?>) null));
  }

  @Override
  public String toString() {
    return description;
  }
}
