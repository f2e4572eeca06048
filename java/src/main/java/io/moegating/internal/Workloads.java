package io.moegating.internal;

import io.moegating.EpsilonMode;
import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.LogitType;
import io.moegating.tiling.Hardware;
import io.moegating.tiling.internal.Problem;
import io.moegating.tiling.internal.Workload;
import org.jspecify.annotations.Nullable;

/** One gate's planning problems: one for each kind of call, made when first needed. */
public final class Workloads {
  private static final int KINDS = LogitType.values().length * 4;

  private final GateSpec spec;
  private final Hardware hardware;

  /** Problems are immutable, so threads may race to fill this. */
  private final @Nullable Problem[] problems = new Problem[KINDS];

  public Workloads(GateSpec spec, Hardware hardware) {
    this.spec = spec;
    this.hardware = hardware;
  }

  public Problem problem(LogitType type, boolean hasBias, boolean wantsScores) {
    int kind = type.ordinal() * 4 + (hasBias ? 2 : 0) + (wantsScores ? 1 : 0);
    Problem problem = problems[kind];
    if (problem == null) {
      problem = new Problem(hardware, of(spec, type, hasBias, wantsScores));
      problems[kind] = problem;
    }
    return problem;
  }

  public static Workload of(GateSpec spec, LogitType type, boolean hasBias, boolean wantsScores) {
    boolean dropsGroups = spec.groupsKept() < spec.groups();
    return new Workload(
        spec.experts(),
        spec.k(),
        Workload.Input.valueOf(type.name()),
        Workload.Score.valueOf(spec.score().name()),
        hasBias,
        wantsScores,
        dropsGroups ? spec.groups() : 1,
        dropsGroups ? spec.groupsKept() : 1,
        dropsGroups && spec.groupScore() == GroupScore.TOP2SUM,
        renormalizing(spec),
        spec.epsilon(),
        spec.scale());
  }

  private static Workload.Renormalize renormalizing(GateSpec spec) {
    if (!spec.renormalize()) {
      return Workload.Renormalize.NO;
    }
    return spec.epsilonMode() == EpsilonMode.ADD
        ? Workload.Renormalize.ADD_EPSILON
        : Workload.Renormalize.MAX_EPSILON;
  }
}
