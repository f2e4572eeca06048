package io.moegating.internal.device;

import io.moegating.tiling.internal.Descriptor;
import io.moegating.tiling.internal.Planner;
import io.moegating.tiling.internal.Problem;
import io.moegating.tiling.internal.Tiling;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One thread's way from a problem to a launch. It plans again only when the shape changes. */
final class PlannedLauncher {
  private final Planner planner = new Planner();
  private final ByteBuffer descriptor;
  private final Launcher launcher;

  private @Nullable Problem problem;
  private int tokens;
  private long rowStride;

  PlannedLauncher(Device device) {
    descriptor = Descriptor.allocate(device.hardware().cores());
    launcher = device.newLauncher();
  }

  /** Call it outside the context. */
  @SuppressWarnings("ReferenceEquality") // A gate makes each of its problems once.
  Launcher preparedFor(Problem problem, int tokens, long rowStride) {
    if (problem != this.problem || tokens != this.tokens || rowStride != this.rowStride) {
      this.problem = null;
      Tiling tiling = planner.plan(problem, tokens);
      Descriptor.write(descriptor, problem.workload(), tiling, rowStride);
      launcher.prepare(descriptor, problem.workload(), tiling);
      this.problem = problem;
      this.tokens = tokens;
      this.rowStride = rowStride;
    }
    return launcher;
  }
}
