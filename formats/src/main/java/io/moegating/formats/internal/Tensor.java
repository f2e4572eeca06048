package io.moegating.formats.internal;

import io.moegating.formats.FileException;
import java.nio.ByteBuffer;
import java.util.List;

/** A row-major, little-endian tensor within an open file, which is known to hold all of it. */
public record Tensor(InputFile file, String name, ValueType type, List<Long> shape, long start) {
  /** The most values to read in one go. */
  private static final int MAX_WHOLE_VALUES = 1 << 26;

  public long count() {
    return shape.stream().reduce(1L, (a, b) -> a * b);
  }

  /** Fills all that remains of a buffer, from the given value on. */
  public void read(long firstValue, ByteBuffer into) throws FileException {
    file.read(start + firstValue * type.bytes(), into);
  }

  /** All of a small tensor. */
  public ByteBuffer bytes() throws FileException {
    if (count() > MAX_WHOLE_VALUES) {
      throw problem("has shape " + shape + ", which is too large to read at once");
    }
    return file.read(start, (int) count() * type.bytes());
  }

  public float[] floats() throws FileException {
    require(ValueType.F32);
    ByteBuffer bytes = bytes();
    float[] values = new float[(int) count()];
    bytes.asFloatBuffer().get(values);
    return values;
  }

  public int[] ints() throws FileException {
    require(ValueType.I32);
    ByteBuffer bytes = bytes();
    int[] values = new int[(int) count()];
    bytes.asIntBuffer().get(values);
    return values;
  }

  private void require(ValueType wanted) throws FileException {
    if (type != wanted) {
      throw problem("is " + type + ", but must be " + wanted);
    }
  }

  public FileException problem(String predicate) {
    return file.problem("tensor '" + name + "' " + predicate);
  }
}
