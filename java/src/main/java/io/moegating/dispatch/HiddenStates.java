package io.moegating.dispatch;

import static io.moegating.internal.Arguments.checkRange;
import static io.moegating.internal.Arguments.refused;

import java.nio.FloatBuffer;

/**
 * A view of the caller's memory as a dense float32 matrix, one row a token. Nothing is copied: make
 * the view once, and refill the memory.
 */
public final class HiddenStates {
  /** A slice of our own, so the caller may move the original's position. */
  final FloatBuffer values;

  private final int width;

  private HiddenStates(FloatBuffer values, int width) {
    checkRange("width", width, 1, Integer.MAX_VALUE);
    this.values = values;
    this.width = width;
  }

  /**
   * Views an array.
   *
   * @param values the rows, one after another
   * @param width the values in a row
   * @return a view of as many rows as it holds
   */
  public static HiddenStates of(float[] values, int width) {
    return of(FloatBuffer.wrap(values), width);
  }

  /**
   * Views a buffer, on the heap or direct, from its position to its limit as they are now.
   *
   * @param values the rows, one after another
   * @param width the values in a row
   * @return a view of as many rows as it holds
   */
  public static HiddenStates of(FloatBuffer values, int width) {
    return new HiddenStates(values.slice(), width);
  }

  /** {@return the rows that it holds} */
  public int rows() {
    return values.capacity() / width;
  }

  /** {@return the values in a row} */
  public int width() {
    return width;
  }

  /** Refuses a step that would read so many rows of this, and write so many of {@code out}. */
  void checkFeeds(int read, HiddenStates out, int written) {
    checkRange("the width of out", out.width, width, width);
    checkRange("the rows of the input", rows(), read, Long.MAX_VALUE);
    checkRange("the rows of out", out.rows(), written, Long.MAX_VALUE);
    if (out.values.isReadOnly()) {
      throw refused("out", "read-only", "writable");
    }
    if (this == out || overlaps(read * width, out.values, written * width)) {
      throw new IllegalArgumentException("the input and out overlap, but must be apart");
    }
  }

  private boolean overlaps(int length, FloatBuffer other, int otherLength) {
    return values.hasArray()
        && other.hasArray()
        && values.array() == other.array()
        && values.arrayOffset() < other.arrayOffset() + otherLength
        && other.arrayOffset() < values.arrayOffset() + length;
  }
}
