package io.moegating.formats.internal.routing;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.TensorFile;

/** What a file holds of a model's routing: each layer's logits, or its chosen ids. */
public record Dump(Kind kind, Layers layers) {
  /** What a dump's values are. */
  public enum Kind {
    LOGITS,
    IDS
  }

  public static Dump read(TensorFile file, Selection selection) throws FileException {
    return new DumpFinder(file, selection).find();
  }
}
