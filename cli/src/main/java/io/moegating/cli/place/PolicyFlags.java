package io.moegating.cli.place;

import static io.moegating.cli.place.DeviceFlags.check;

import io.moegating.cli.Converters.Share;
import io.moegating.cluster.placement.PlacementPlanner;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags for the rules of a placement, and for how eagerly it is changed. */
final class PolicyFlags {
  @Option(
      names = "--groups",
      paramLabel = "G",
      description = "Keep each of G groups of consecutive experts on one node.")
  private @Nullable Integer groups;

  @Option(
      names = "--min-replicas",
      paramLabel = "R",
      description = "Give every expert R replicas or more, on different nodes.")
  private @Nullable Integer minReplicas;

  @Option(
      names = "--max-copied",
      paramLabel = "SHARE",
      converter = Share.class,
      description = "Copy at most this share of all slots, such as 0.1 or 10%%.")
  private @Nullable Double maxCopied;

  @Option(
      names = "--tolerance",
      paramLabel = "SHARE",
      converter = Share.class,
      description =
          "Leave a layer that is this near its bound (default "
              + PlacementPlanner.DEFAULT_TOLERANCE
              + ").")
  private @Nullable Double tolerance;

  @Option(
      names = "--copy-cost",
      paramLabel = "SHARE",
      converter = Share.class,
      description =
          "The time to copy a whole layer, over its working time until the next plan (default "
              + PlacementPlanner.DEFAULT_COPY_COST
              + ").")
  private @Nullable Double copyCost;

  @Option(names = "--afresh", description = "Plan every layer anew, whatever the copies cost.")
  private boolean afresh;

  @Option(names = "--score-only", description = "Score the placement --from, and change nothing.")
  private boolean score;

  boolean onlyScores() {
    return score;
  }

  boolean saysHowMuchToCopy() {
    return maxCopied != null || afresh;
  }

  void apply(PlacementPlanner planner, boolean hasCurrent, boolean hasNodes) {
    boolean weighsCopies = Stream.of(maxCopied, tolerance, copyCost).anyMatch(Objects::nonNull);
    check(
        hasCurrent || !(weighsCopies || score),
        "--max-copied, --tolerance, --copy-cost and --score-only need a placement to start --from");
    check(!(score && afresh), "give --score-only or --afresh, not both");
    check(
        !(weighsCopies && (score || afresh)),
        "--max-copied, --tolerance and --copy-cost do not apply to --score-only or --afresh");
    if (groups != null) {
      check(groups == 1 || hasNodes, "--groups keeps groups on their nodes, so it needs --nodes");
      planner.groups(groups);
    }
    if (minReplicas != null) {
      planner.minReplicas(minReplicas);
    }
    if (maxCopied != null) {
      planner.maxCopied(maxCopied);
    }
    if (tolerance != null) {
      planner.tolerance(tolerance);
    }
    if (copyCost != null) {
      planner.copyCost(copyCost);
    }
    if (afresh) {
      planner.afresh();
    }
  }
}
