package io.moegating.formats.internal.routing;

import io.moegating.formats.internal.Tensor;
import org.jspecify.annotations.Nullable;

/** One layer's logits, ids, bias or load, a row for each token. Only ids can have weights. */
public record Layer(int number, Tensor values, @Nullable Tensor weights) {
  public long tokens() {
    return values.rows();
  }

  public int columns() {
    return (int) values.columns();
  }

  Layer numbered(int number) {
    return new Layer(number, values, weights);
  }
}
