package io.moegating.formats.internal.routing;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.Inputs;
import io.moegating.formats.internal.TensorFile;
import java.util.List;

/**
 * What a file holds of a model's routing: each layer's hidden states, logits or chosen ids.
 *
 * @param sequences their lengths, where the file keeps each by itself
 */
public record Dump(Kind kind, Layers layers, List<Long> sequences) {
  /** What a dump's values are. */
  public enum Kind {
    LOGITS("logits, which are floats", "experts"),
    IDS("expert ids, which are integers", "k"),
    HIDDEN_STATES("hidden states, which are floats", "width");

    final String description;
    final String lastAxis;

    Kind(String description, String lastAxis) {
      this.description = description;
      this.lastAxis = lastAxis;
    }
  }

  public static boolean namesRouterLogits(TensorFile file) {
    return file.names().stream().anyMatch(DumpFinder.ROUTER_LOGITS);
  }

  public static Dump read(TensorFile file, Selection selection, Inputs inputs)
      throws FileException {
    return new DumpFinder(file, selection, inputs).find();
  }
}
