package io.moegating.formats.internal.routing;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.Tensor;
import io.moegating.formats.internal.ValueType;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Reads the ids of a dump, and their weights, a batch at a time. It serves one thread. */
public final class IdReader {
  /** The id of a slot that holds no expert. */
  public static final int PADDING = -1;

  private final int experts;
  private final ByteBuffer bytes;
  private final int[] ids;
  private final double[] weights;

  /** {@code capacity} counts ids. */
  public IdReader(int capacity, int experts) {
    this.experts = experts;
    bytes = ByteBuffer.allocateDirect(capacity * Long.BYTES);
    ids = new int[capacity];
    weights = new double[capacity];
  }

  /** Returns its own array, which the next call overwrites. */
  public int[] ids(Layer layer, long firstToken, int tokens) throws FileException {
    Tensor tensor = layer.values();
    ValueType type = tensor.type();
    int k = layer.columns();
    tensor.readRows(firstToken, tokens, bytes);
    for (int i = 0; i < tokens * k; i++) {
      double id = type.get(bytes, i);
      ids[i] = (int) id;
      if (ids[i] != id || ids[i] < PADDING || ids[i] >= experts) {
        throw tensor.problem(
            "has the id %s at token %d of layer %d, but ids must be 0 to %d, or -1 for padding"
                .formatted(
                    ids[i] == id ? Integer.toString(ids[i]) : Double.toString(id),
                    firstToken + i / k,
                    layer.number(),
                    experts - 1));
      }
    }
    return ids;
  }

  /** Likewise. A layer with no weights has weights of 0. */
  public double[] weights(Layer layer, long firstToken, int tokens) throws FileException {
    Tensor tensor = layer.weights();
    int count = tokens * layer.columns();
    if (tensor == null) {
      Arrays.fill(weights, 0, count, 0);
      return weights;
    }
    tensor.readRows(firstToken, tokens, bytes);
    for (int i = 0; i < count; i++) {
      // Through float32, so that a weight that we wrote as text comes back with the same bits.
      weights[i] = (float) tensor.type().get(bytes, i);
    }
    return weights;
  }
}
