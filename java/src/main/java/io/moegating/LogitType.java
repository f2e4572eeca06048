package io.moegating;

/** How logits are stored. Each is widened to float32 exactly. */
public enum LogitType {
  /** IEEE 754 binary32. */
  FLOAT32(Float.BYTES),
  /** IEEE 754 binary16. */
  FLOAT16(Short.BYTES),
  /** The upper half of a float32. */
  BFLOAT16(Short.BYTES);

  private final int bytes;

  LogitType(int bytes) {
    this.bytes = bytes;
  }

  /** {@return the size of one logit} */
  public int bytes() {
    return bytes;
  }
}
