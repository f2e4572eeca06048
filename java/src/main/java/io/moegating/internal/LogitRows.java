package io.moegating.internal;

import io.moegating.LogitType;

/** Where the caller's logits lie. Offset and stride count logits. */
public record LogitRows(HostMemory memory, LogitType type, long offset, long stride) {
  /** The byte at which a row starts. */
  public long rowStart(int token) {
    return (offset + token * stride) * type.bytes();
  }

  /** Widens one row. */
  public void readRow(int token, float[] row) {
    long at = rowStart(token);
    for (int expert = 0; expert < row.length; expert++, at += type.bytes()) {
      row[expert] =
          switch (type) {
            case FLOAT32 -> memory.getFloat(at);
            case FLOAT16 -> Arithmetic.widenFloat16(memory.getShort(at));
            case BFLOAT16 -> Arithmetic.widenBfloat16(memory.getShort(at));
          };
    }
  }

  /** Copies rows with the gaps between them left out. */
  public void copyTo(Staging staging, int at, int firstToken, int tokens, int experts) {
    int rowBytes = experts * type.bytes();
    if (stride == experts) {
      memory.copyTo(staging, at, rowStart(firstToken), tokens * rowBytes);
      return;
    }
    for (int token = 0; token < tokens; token++) {
      memory.copyTo(staging, at + token * rowBytes, rowStart(firstToken + token), rowBytes);
    }
  }
}
