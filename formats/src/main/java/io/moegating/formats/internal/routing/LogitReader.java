package io.moegating.formats.internal.routing;

import io.moegating.Logits;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.ValueType;
import java.nio.ByteBuffer;

/** Reads logits a batch at a time into memory that a gate reads in place. It serves one thread. */
public final class LogitReader {
  private final ByteBuffer bytes;
  private ValueType type = ValueType.F32;
  private int experts;

  /** {@code capacity} counts logits. */
  public LogitReader(int capacity) {
    bytes = ByteBuffer.allocateDirect(capacity * Double.BYTES);
  }

  /** The view holds until the next call. Float64 is rounded to float32. */
  public Logits read(Layer layer, long firstToken, int tokens) throws FileException {
    layer.values().readRows(firstToken, tokens, bytes);
    type = layer.values().type();
    experts = layer.columns();
    if (type == ValueType.F64) {
      for (int i = 0; i < tokens * experts; i++) {
        bytes.putFloat(i * Float.BYTES, (float) bytes.getDouble(i * Double.BYTES));
      }
      type = ValueType.F32;
    }
    return Logits.of(bytes, type.logitType().orElseThrow(), tokens, experts);
  }

  /** Widens one row of the last batch. */
  public void copyRow(int token, float[] into) {
    for (int expert = 0; expert < experts; expert++) {
      into[expert] = (float) type.get(bytes, token * experts + expert);
    }
  }
}
