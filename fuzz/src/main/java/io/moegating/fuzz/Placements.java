package io.moegating.fuzz;

import io.moegating.cluster.placement.Devices;
import io.moegating.cluster.placement.ExpertLoad;
import io.moegating.cluster.placement.Placement;
import io.moegating.cluster.placement.PlacementFile;
import io.moegating.cluster.placement.PlacementPlan;
import io.moegating.cluster.placement.PlacementPlanner;
import io.moegating.cluster.placement.Server;
import java.io.IOException;
import java.util.Arrays;

/** The two inputs of {@code moe place}, each followed by a plan. */
final class Placements {
  private static final int DEVICES = 2;

  /** Placing more is a long job, and no hang. */
  private static final int MOST_SLOTS_PLACED = 128;

  private Placements() {}

  static void loads(Input input) throws IOException {
    ExpertLoad load = ExpertLoad.read(input.savedAs("load"));
    if (load.layers() * load.experts() <= MOST_SLOTS_PLACED) {
      int slots = DEVICES * (load.experts() / DEVICES + 1);
      PlacementFile.text(PlacementPlanner.of(Devices.of(DEVICES), slots).plan(load));
    }
  }

  static void placements(Input input) throws IOException {
    Placement placement = PlacementFile.read(input.savedAs("placement.json"), DEVICES);
    PlacementFile.text(placement, input.oneOf(Arrays.asList(Server.values())));
    if (placement.layers() * placement.slots() <= MOST_SLOTS_PLACED) {
      double[][] counts = new double[placement.layers()][placement.experts()];
      for (double[] layer : counts) {
        Arrays.setAll(layer, expert -> 1 + expert * expert);
      }
      ExpertLoad load = ExpertLoad.of(counts);
      PlacementPlan plan = PlacementPlanner.from(placement.forLayersOf(load)).plan(load);
      PlacementFile.text(plan);
    }
  }
}
