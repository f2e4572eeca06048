package io.moegating.analysis.routes;

import io.moegating.formats.internal.routing.Layer;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How the biases in the two sides' files differ in one layer.
 *
 * @param description a clause, without figures so that layers can share it
 * @param isRounding whether 16 bits are enough to account for it
 */
public record BiasChange(String description, boolean isRounding) {
  /** Half the smallest step of float16. */
  private static final double SMALLEST_GAP = 0x1p-25;

  /** The bits of a float32 that neither 16-bit type has. */
  private static final int LOW_BITS = (1 << 13) - 1;

  /** One side's bias, among those of its other layers. */
  private record Bias(String side, Source source, Layer layer) {
    float @Nullable [] values() {
      return source.biasOf(layer);
    }

    float @Nullable [] ofNeighbour(int step) {
      int place = source.layers().indexOf(layer) + step;
      return place < 0 || place >= source.layers().size()
          ? null
          : source.biasOf(source.layers().get(place));
    }
  }

  static BiasChange between(Source a, Layer layerOfA, Source b, Layer layerOfB) {
    Bias ofA = new Bias("A", a, layerOfA);
    Bias ofB = new Bias("B", b, layerOfB);
    boolean isRounding =
        isCopyOf(ofA.values(), ofB.values()) || isCopyOf(ofB.values(), ofA.values());
    String description =
        mistake(ofB, ofA, isRounding)
            .or(() -> mistake(ofA, ofB, isRounding))
            .orElse(
                isRounding
                    ? "the biases differ only as if they were rounded"
                    : "the two files hold different biases");
    return new BiasChange(description, isRounding);
  }

  private static Optional<String> mistake(Bias bias, Bias right, boolean isRounding) {
    float[] values = bias.values();
    float[] rightValues = right.values();
    String subject = bias.side + "'s bias is ";
    if (values == null) {
      return Optional.of(subject + "missing");
    }
    if (IntStream.range(0, values.length).allMatch(at -> values[at] == 0)) {
      return Optional.of(subject + "all zeros");
    }
    if (rightValues != null && Arrays.equals(values, Bfloat16.round(rightValues))) {
      return Optional.of(subject + right.side + "'s rounded to bfloat16");
    }
    for (int step : new int[] {-1, 1}) {
      if (!isRounding && isCopyOf(values, right.ofNeighbour(step))) {
        return Optional.of(subject + "that of the layer " + (step < 0 ? "before" : "after"));
      }
    }
    return Optional.empty();
  }

  /** Exact, or rounded to a 16-bit type. */
  private static boolean isCopyOf(float @Nullable [] copy, float @Nullable [] original) {
    return copy != null
        && original != null
        && IntStream.range(0, copy.length).allMatch(at -> isCopyOf(copy[at], original[at]));
  }

  private static boolean isCopyOf(float copy, float original) {
    boolean isShort = (Float.floatToIntBits(copy) & LOW_BITS) == 0;
    double allowed = isShort ? Bfloat16.STEP / 2 * Math.abs(original) + SMALLEST_GAP : 0;
    return Math.abs(copy - original) <= allowed;
  }
}
