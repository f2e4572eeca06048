package io.moegating.cli;

import io.moegating.EpsilonMode;
import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.ScoreFunction;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that give a router's rules. */
final class GateFlags {
  @Option(names = "--k", paramLabel = "N", required = true, description = "Experts for each token.")
  private int k;

  @Option(
      names = "--score",
      paramLabel = "NAME",
      description = "softmax (the default), sigmoid or sqrtsoftplus.")
  private @Nullable ScoreFunction score;

  @Option(names = "--groups", paramLabel = "G", description = "Equal groups of experts.")
  private @Nullable Integer groups;

  @Option(
      names = "--groups-kept",
      paramLabel = "N",
      description = "Groups a token may choose from.")
  private @Nullable Integer groupsKept;

  @Option(
      names = "--group-score",
      paramLabel = "NAME",
      description = "Rate groups by max (the default) or top2sum.")
  private @Nullable GroupScore groupScore;

  @Option(names = "--no-renormalize", description = "Do not divide the weights by their sum.")
  private boolean noRenormalize;

  @Option(names = "--epsilon", paramLabel = "X", description = "The guard on that sum (default 0).")
  private @Nullable Float epsilon;

  @Option(
      names = "--epsilon-mode",
      paramLabel = "NAME",
      description = "add (the default) for sum + epsilon, or max for max(sum, epsilon).")
  private @Nullable EpsilonMode epsilonMode;

  @Option(
      names = "--scale",
      paramLabel = "X",
      description = "A factor on every weight (default 1).")
  private @Nullable Float scale;

  GateSpec toSpec(int experts) {
    GateSpec.Builder spec = GateSpec.builder(experts, k).renormalize(!noRenormalize);
    if (groups != null && groupsKept != null) {
      spec.groups(groups, groupsKept, groupScore == null ? GroupScore.MAX : groupScore);
    } else if (groups != null || groupsKept != null || groupScore != null) {
      throw new IllegalArgumentException("groups need both --groups and --groups-kept");
    }
    Optional.ofNullable(score).ifPresent(spec::score);
    Optional.ofNullable(epsilon).ifPresent(spec::epsilon);
    Optional.ofNullable(epsilonMode).ifPresent(spec::epsilonMode);
    Optional.ofNullable(scale).ifPresent(spec::scale);
    return spec.build();
  }
}
