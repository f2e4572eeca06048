package io.moegating.spark;

import io.moegating.EpsilonMode;
import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.ScoreFunction;
import java.io.Serializable;

/** A {@link GateSpec} on its way to the executors. */
record Rules(
    int experts,
    int k,
    ScoreFunction score,
    int groups,
    int groupsKept,
    GroupScore groupScore,
    boolean renormalize,
    float epsilon,
    EpsilonMode epsilonMode,
    float scale)
    implements Serializable {

  Rules(GateSpec spec) {
    this(
        spec.experts(),
        spec.k(),
        spec.score(),
        spec.groups(),
        spec.groupsKept(),
        spec.groupScore(),
        spec.renormalize(),
        spec.epsilon(),
        spec.epsilonMode(),
        spec.scale());
  }

  GateSpec toSpec() {
    return GateSpec.builder(experts, k)
        .score(score)
        .groups(groups, groupsKept, groupScore)
        .renormalize(renormalize)
        .epsilon(epsilon)
        .epsilonMode(epsilonMode)
        .scale(scale)
        .build();
  }
}
