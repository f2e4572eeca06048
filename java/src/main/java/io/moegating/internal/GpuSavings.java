package io.moegating.internal;

import io.moegating.GateSpec;
import io.moegating.tiling.Hardware;
import io.moegating.tiling.internal.ExplainedPlan;
import io.moegating.tiling.internal.Problem;
import io.moegating.tiling.internal.Workload;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Predicts what routing host memory on a GPU would save over the CPU kernel. It must not need the
 * driver, so the GPU is taken to be the built-in A100.
 */
final class GpuSavings implements AutoEngine.Savings {
  /** Smaller calls are not worth a prediction. */
  private static final int FEWEST_LOGITS = 1 << 20;

  /** Assumed: one thread's copying into pinned memory, which is slower than the bus. */
  private static final double COPIED_BYTES_PER_SECOND = 10e9;

  private final GateSpec spec;
  private final Supplier<Hardware> host;

  /** For the latest kind of call. It is immutable, so threads may race to replace it. */
  private @Nullable Rate rate;

  private record Rate(Workload workload, double secondsPerToken) {
    boolean isFor(LogitRows logits, boolean hasBias, boolean wantsScores) {
      return workload.logitBytes() == logits.type().bytes()
          && workload.hasBias() == hasBias
          && workload.wantsScores() == wantsScores;
    }
  }

  GpuSavings(GateSpec spec, Supplier<Hardware> host) {
    this.spec = spec;
    this.host = host;
  }

  @Override
  public double seconds(LogitRows logits, int tokens, boolean hasBias, boolean wantsScores) {
    if ((long) tokens * spec.experts() < FEWEST_LOGITS) {
      return 0;
    }
    Rate known = rate;
    if (known == null || !known.isFor(logits, hasBias, wantsScores)) {
      known = predict(Workloads.of(spec, logits.type(), hasBias, wantsScores));
      rate = known;
    }
    return tokens * known.secondsPerToken();
  }

  /** From the smallest call considered. Larger ones go to the GPU in pieces no larger. */
  private Rate predict(Workload workload) {
    int tokens = FEWEST_LOGITS / workload.experts();
    double copying = (double) tokens * workload.bytesPerToken() / COPIED_BYTES_PER_SECOND;
    double onGpu = copying + seconds(Hardware.named("a100"), workload, tokens);
    return new Rate(workload, (seconds(host.get(), workload, tokens) - onGpu) / tokens);
  }

  private static double seconds(Hardware hardware, Workload workload, int tokens) {
    return ExplainedPlan.best(new Problem(hardware, workload), tokens).prediction().seconds();
  }
}
