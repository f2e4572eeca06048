package io.moegating.internal;

import io.moegating.Backend;
import io.moegating.BackendUnavailableException;
import io.moegating.DeviceException;
import java.nio.Buffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The automatic choice for host memory: the host's engine, and a GPU for the calls where the copies
 * are predicted to pay. The GPU is not opened, nor its driver loaded, until such calls could have
 * saved as much time as opening takes. Both give the same bits.
 */
final class AutoEngine implements Engine {
  /** Assumed: loading the driver, making a context and compiling one kernel. */
  static final double OPENING_SECONDS = 1;

  /** What a call would gain on the GPU: 0 or less if nothing. */
  interface Savings {
    double seconds(LogitRows logits, int tokens, boolean hasBias, boolean wantsScores);
  }

  private final Engine host;
  private final Savings savings;
  private final Supplier<Engine> opener;

  private double forgoneSeconds;
  private boolean isGpuRuledOut;
  private @Nullable Engine gpu;

  AutoEngine(Engine host, Savings savings, Supplier<Engine> opener) {
    this.host = host;
    this.savings = savings;
    this.opener = opener;
  }

  @Override
  public void route(
      LogitRows logits, int firstToken, int tokens, float @Nullable [] bias, Results out) {
    double saving = savings.seconds(logits, tokens, bias != null, out.scores() != null);
    Engine device = saving > 0 ? gpuFor(saving) : null;
    if (device != null) {
      try {
        device.route(logits, firstToken, tokens, bias, out);
        return;
      } catch (DeviceException | IllegalStateException failedOrClosed) {
        ruleOutGpu();
      }
    }
    host.route(logits, firstToken, tokens, bias, out);
  }

  private synchronized @Nullable Engine gpuFor(double saving) {
    forgoneSeconds += saving;
    if (gpu == null && !isGpuRuledOut && forgoneSeconds >= OPENING_SECONDS) {
      try {
        gpu = opener.get();
      } catch (BackendUnavailableException absent) {
        isGpuRuledOut = true;
      }
    }
    return gpu;
  }

  private synchronized @Nullable Engine openGpu() {
    return gpu;
  }

  private synchronized void ruleOutGpu() {
    Engine device = gpu;
    gpu = null;
    isGpuRuledOut = true;
    try {
      if (device != null) {
        device.close();
      }
    } catch (DeviceException broken) {
      // A GPU that has failed may also fail to give its memory back. Nobody asked for it by name.
    }
  }

  @Override
  public String explain(LogitRows logits, int tokens, float @Nullable [] bias, Results out) {
    boolean pays = savings.seconds(logits, tokens, bias != null, out.scores() != null) > 0;
    Engine device = pays ? openGpu() : null;
    return (device == null ? host : device).explain(logits, tokens, bias, out);
  }

  @Override
  public long addressOf(Buffer direct) {
    return host.addressOf(direct);
  }

  @Override
  public Backend backend() {
    return host.backend();
  }

  @Override
  public void close() {
    host.close();
    ruleOutGpu();
  }

  @Override
  public String toString() {
    Engine device = openGpu();
    return host + (device == null ? "" : ", and where the copies pay on " + device);
  }
}
