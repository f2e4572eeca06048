package io.moegating.analysis.routes;

import io.moegating.analysis.routes.Diff.Finding;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The step of a layer at which a mismatch most likely starts.
 *
 * @param before the last earlier layer whose logits both sides have
 * @param driftBefore the most that the logits drift in the earlier layers
 * @param examples some of the layer's tokens that differ
 */
public record Suspect(
    Tally tally,
    Step step,
    boolean mayBeRounding,
    @Nullable Tally before,
    double driftBefore,
    List<Finding> examples) {
  /** In the order in which a layer takes them. */
  public enum Step {
    LOGITS,
    BIAS,
    CHOICE,
    WEIGHTS
  }
}
