package io.moegating.formats.internal.routing;

import java.io.File;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A file as a user names it, perhaps with a colon and a tensor after it. */
public record Place(Path path, @Nullable String tensor) {
  /**
   * A file that has a colon in its own name wins, as does a drive's letter. A missing file keeps
   * all of its name.
   */
  public static Place parse(String text) {
    int colon = text.lastIndexOf(':');
    boolean isDrive = colon == 1 && File.separatorChar == '\\';
    return colon < 1
            || isDrive
            || new File(text).exists()
            || !new File(text.substring(0, colon)).exists()
        ? new Place(Path.of(text), null)
        : new Place(Path.of(text.substring(0, colon)), text.substring(colon + 1));
  }

  /** The same, with a tensor that applies unless the name had its own. */
  public Place orTensor(@Nullable String fallback) {
    return tensor == null ? new Place(path, fallback) : this;
  }
}
