package io.moegating.cli.fabric;

import io.moegating.cli.Converters;
import io.moegating.cluster.fabric.FlowModel;
import io.moegating.cluster.fabric.FlowModel.PathChoice;
import io.moegating.cluster.fabric.Topology;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that set the flow model. */
final class FlowFlags {
  @Option(
      names = "--routing",
      paramLabel = "NAME",
      description =
          "ecmp hashes each flow onto one path, and is the default for switched networks;"
              + " even spreads it over all shortest paths.")
  private @Nullable PathChoice pathChoice;

  @Option(
      names = "--queue-pairs",
      paramLabel = "N",
      description = "Parts of each flow that are hashed on their own (default 1).")
  private int queuePairs = 1;

  @Option(
      names = "--overhead",
      paramLabel = "TIME",
      converter = Converters.Seconds.class,
      description = "The fixed time of a call (default 25us, fitted to DeepEP).")
  private double overhead = FlowModel.DEFAULT_OVERHEAD_SECONDS;

  @Option(
      names = "--efficiency",
      paramLabel = "SHARE",
      converter = Converters.Share.class,
      description = "The share of a line rate that payload gets (default 0.869, likewise).")
  private double efficiency = FlowModel.DEFAULT_EFFICIENCY;

  FlowModel.Builder builder(Topology topology) {
    FlowModel.Builder builder =
        FlowModel.builder(topology)
            .queuePairs(queuePairs)
            .overheadSeconds(overhead)
            .efficiency(efficiency);
    return pathChoice == null ? builder : builder.pathChoice(pathChoice);
  }

  void checkFor(Topology topology) {
    if (queuePairs > 1 && builder(topology).build().pathChoice() == PathChoice.EVEN) {
      throw new IllegalArgumentException(
          "--queue-pairs changes nothing where flows are spread evenly; give --routing ecmp");
    }
  }

  double efficiency() {
    return efficiency;
  }
}
