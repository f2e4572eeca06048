package io.moegating.formats.internal.routing;

import java.util.Map;

/** Tokens per expert: a header, and then a row for each layer that starts with its number. */
public final class LoadTable {
  private LoadTable() {}

  /** {@code counts} are by layer, in the order to be written. */
  public static String text(Map<Integer, long[]> counts, int experts, char separator) {
    StringBuilder text = new StringBuilder("layer");
    for (int expert = 0; expert < experts; expert++) {
      text.append(separator).append("expert_").append(expert);
    }
    counts.forEach(
        (layer, row) -> {
          text.append('\n').append(layer);
          for (long count : row) {
            text.append(separator).append(count);
          }
        });
    return text.append('\n').toString();
  }
}
