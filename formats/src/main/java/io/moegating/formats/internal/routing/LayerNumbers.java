package io.moegating.formats.internal.routing;

import io.moegating.formats.internal.routing.Layers.Numbering;
import java.util.List;

/** The numbers of some layers, rising, and how far they can be trusted. */
public record LayerNumbers(List<Integer> numbers, Numbering numbering) {
  int size() {
    return numbers.size();
  }

  /** Whether they may be mere places in a list. */
  boolean mayBePositions() {
    return numbering != Numbering.MODEL && numbers.get(size() - 1) == size() - 1;
  }
}
