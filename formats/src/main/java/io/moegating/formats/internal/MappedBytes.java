package io.moegating.formats.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;

/** A file mapped into memory, for values so scattered that a read for each would crawl. */
final class MappedBytes {
  private static final int WINDOW_BITS = 30;
  private static final long WINDOW = 1L << WINDOW_BITS;

  /** Windows overlap by this much, so that no row of the widest type straddles two. */
  private static final int LONGEST_RUN = Tensor.MAX_COLUMNS * Long.BYTES;

  private final ByteBuffer[] windows;

  MappedBytes(FileChannel channel, long size) throws IOException {
    windows = new ByteBuffer[(int) (size >> WINDOW_BITS) + 1];
    for (int window = 0; window < windows.length; window++) {
      long start = window * WINDOW;
      long length = Math.min(WINDOW + LONGEST_RUN, size - start);
      windows[window] =
          channel.map(FileChannel.MapMode.READ_ONLY, start, length).order(ByteOrder.LITTLE_ENDIAN);
    }
  }

  /** Copies a value or a row into a little-endian buffer, byte for byte. */
  void copy(long position, int length, ByteBuffer into, int at) {
    ByteBuffer window = windows[(int) (position >> WINDOW_BITS)];
    int from = (int) (position & (WINDOW - 1));
    switch (length) {
      case Short.BYTES -> into.putShort(at, window.getShort(from));
      case Integer.BYTES -> into.putInt(at, window.getInt(from));
      case Long.BYTES -> into.putLong(at, window.getLong(from));
      default -> into.put(at, window, from, length);
    }
  }
}
