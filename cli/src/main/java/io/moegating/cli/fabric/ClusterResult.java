package io.moegating.cli.fabric;

import io.moegating.cli.Text;
import io.moegating.cluster.fabric.Topology;
import io.moegating.cluster.plan.Checkpoints;
import io.moegating.cluster.plan.ClusterPlan;
import io.moegating.cluster.plan.LayerTime;
import io.moegating.cluster.plan.ModelSize;
import io.moegating.cluster.plan.Phase;
import io.moegating.cluster.plan.ScalingPoint;
import io.moegating.tiling.Hardware;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * All that {@code moe cluster} found.
 *
 * @param plans the best first
 * @param idOrderAlike the experts in id order, with the best plan's degrees
 * @param idOrder the same with the degrees that suit it best
 */
record ClusterResult(
    Request request,
    List<ClusterPlan> plans,
    ClusterPlan idOrderAlike,
    ClusterPlan idOrder,
    Checkpoints checkpoints,
    List<ScalingPoint> scaling,
    List<String> assumptions,
    List<String> notes) {

  record Request(
      ModelSize model,
      Hardware hardware,
      Topology topology,
      int tokens,
      Phase phase,
      double failureRate) {
    String step() {
      return Text.format(
          "%s on %s: %s of %s a step",
          model.router().modelType(),
          hardware.name(),
          Text.name(phase),
          Text.count(tokens, "token"));
    }
  }

  /** The parts of a layer's time, in their order. */
  enum Part {
    GATE(LayerTime::gate),
    DISPATCH(LayerTime::dispatch),
    EXPERT(LayerTime::experts),
    COMBINE(LayerTime::combine),
    OTHER(LayerTime::other),
    TOTAL(LayerTime::total);

    @SuppressWarnings("ImmutableEnumChecker") // They only read a record.
    private final ToDoubleFunction<LayerTime> seconds;

    Part(ToDoubleFunction<LayerTime> seconds) {
      this.seconds = seconds;
    }

    double of(LayerTime time) {
      return seconds.applyAsDouble(time);
    }

    double meanOf(ClusterPlan plan) {
      return plan.layers().stream().mapToDouble(seconds).average().orElseThrow();
    }
  }

  ClusterPlan plan() {
    return plans.get(0);
  }
}
