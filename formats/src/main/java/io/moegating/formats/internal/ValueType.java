package io.moegating.formats.internal;

import io.moegating.LogitType;
import java.util.Arrays;
import java.util.Optional;

/** The types of value that we read, named as safetensors names them. */
public enum ValueType {
  F32(Float.BYTES),
  F16(Short.BYTES),
  BF16(Short.BYTES),
  I32(Integer.BYTES);

  private final int bytes;

  ValueType(int bytes) {
    this.bytes = bytes;
  }

  static Optional<ValueType> named(String name) {
    return Arrays.stream(values()).filter(type -> type.name().equals(name)).findFirst();
  }

  public int bytes() {
    return bytes;
  }

  /** The gate's name for it, if a gate can read it. */
  public Optional<LogitType> logitType() {
    return switch (this) {
      case F32 -> Optional.of(LogitType.FLOAT32);
      case F16 -> Optional.of(LogitType.FLOAT16);
      case BF16 -> Optional.of(LogitType.BFLOAT16);
      case I32 -> Optional.empty();
    };
  }
}
