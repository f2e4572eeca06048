package io.moegating.spark;

import static io.moegating.formats.internal.routing.Layers.MAX_LAYERS;

import io.moegating.formats.internal.routing.Layers;
import java.io.Serializable;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The layers that a row may belong to, in order, and the biases of all of them or of none. */
record KnownLayers(List<Integer> numbers, Map<Integer, float[]> biases) implements Serializable {
  static final KnownLayers ANY = of(IntStream.range(0, MAX_LAYERS).boxed().toList(), Map.of());

  static KnownLayers of(Collection<Integer> numbers, Map<Integer, float[]> biases) {
    if (numbers.isEmpty()) {
      throw new IllegalArgumentException("no layer is given, so no row could be routed");
    }
    for (int layer : numbers) {
      if (layer < 0 || layer >= MAX_LAYERS) {
        throw new IllegalArgumentException(
            "a layer is " + layer + ", but must be 0 to " + (MAX_LAYERS - 1));
      }
    }
    return new KnownLayers(numbers.stream().sorted().toList(), Map.copyOf(biases));
  }

  boolean has(long layer) {
    return layer == (int) layer && Collections.binarySearch(numbers, (int) layer) >= 0;
  }

  float @Nullable [] biasOf(int layer) {
    return biases.get(layer);
  }

  /** The layer of rows that do not say. */
  int only() {
    if (numbers.size() > 1 && !equals(ANY)) {
      throw new IllegalArgumentException(
          "the trace has no column 'layer' to tell " + this + " apart; name the one that does");
    }
    return numbers.get(0);
  }

  @Override
  public String toString() {
    return Layers.describe(numbers);
  }
}
