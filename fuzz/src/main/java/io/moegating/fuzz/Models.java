package io.moegating.fuzz;

import io.moegating.GateSpec;
import io.moegating.LogitType;
import io.moegating.MoeGatingTopK;
import io.moegating.cluster.fabric.Topology;
import io.moegating.cluster.plan.ClusterPlanner;
import io.moegating.cluster.plan.ModelSize;
import io.moegating.formats.HardwareFile;
import io.moegating.formats.ModelConfigFile;
import io.moegating.models.LayerKind;
import io.moegating.models.ModelRouter;
import io.moegating.tiling.Hardware;
import io.moegating.tiling.Plan;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Descriptions of a chip and of a model, each followed by the plans that rest on it. */
final class Models {
  private static final List<GateSpec> GATES =
      List.of(
          GateSpec.builder(8, 2).build(),
          GateSpec.builder(256, 8).build(),
          GateSpec.builder(GateSpec.MAX_EXPERTS, 64).build());
  private static final List<Integer> TOKENS = List.of(1, 4096, 1_000_000, Integer.MAX_VALUE);
  private static final Hardware CHIP = Hardware.named("h100");
  private static final Topology PAIR = Topology.parse("nvlink:gpus=2");

  /** Placing a larger model is a long job, and no hang. */
  private static final int MOST_EXPERTS_PLACED = 256;

  private Models() {}

  static void hardware(Input input) throws IOException {
    plan(input.oneOf(GATES), input.oneOf(TOKENS), HardwareFile.read(input.savedAs("chip.json")));
  }

  static void config(Input input) throws IOException {
    Path file = input.savedAs("config.json");
    ModelRouter router = ModelConfigFile.read(file);
    router.layers(LayerKind.ROUTED);
    input.attempt(() -> plan(router.spec(), 64, CHIP));
    ModelSize size = ModelSize.read(file);
    if (router.spec().experts() * size.layers() <= MOST_EXPERTS_PLACED) {
      ClusterPlanner.of(size, CHIP, PAIR, 64).plan();
    }
  }

  private static void plan(GateSpec spec, int tokens, Hardware hardware) {
    Plan plan = MoeGatingTopK.plan(spec, LogitType.FLOAT32, false, tokens, hardware);
    plan.shards().get(plan.shards().size() - 1);
    plan.candidates();
  }
}
