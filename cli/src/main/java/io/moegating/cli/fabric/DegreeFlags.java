package io.moegating.cli.fabric;

import io.moegating.cluster.plan.ClusterPlanner;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that fix what {@code moe cluster} would otherwise search. */
final class DegreeFlags {
  @Option(
      names = "--pp",
      paramLabel = "N",
      description = "Pipeline degree: stages, each with some of the layers.")
  private @Nullable Integer pipeline;

  @Option(
      names = "--ep",
      paramLabel = "N",
      description = "Expert degree: chips that share one copy of a stage's experts.")
  private @Nullable Integer expert;

  @Option(names = "--dp", paramLabel = "N", description = "Data degree: copies of the model.")
  private @Nullable Integer data;

  @Option(
      names = "--slots-per-chip",
      paramLabel = "N",
      description = "Experts that a chip holds in a layer, replicas included.")
  private @Nullable Integer slots;

  void applyTo(ClusterPlanner planner) {
    Optional.ofNullable(pipeline).ifPresent(planner::pipelineDegree);
    Optional.ofNullable(expert).ifPresent(planner::expertDegree);
    Optional.ofNullable(data).ifPresent(planner::dataDegree);
    Optional.ofNullable(slots).ifPresent(planner::slotsPerChip);
  }

  /** The expert degree if it is given, and otherwise all the chips of one stage and copy. */
  int expertDegree(int chips) {
    if (expert != null) {
      return expert;
    }
    return chips / (pipeline == null ? 1 : pipeline) / (data == null ? 1 : data);
  }
}
