package io.moegating.golden.soak;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.moegating.tiling.internal.Sizes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;

/** Memory after which even a read is fatal, which no guard value could show. */
final class Fence {
  private static final int LARGEST_PAGE = 1 << 16;

  private Fence() {}

  /** Maps a file and then cuts its end off, so that the page after the result raises SIGBUS. */
  static ByteBuffer allocate(int atLeast) {
    int bytes = (int) Sizes.roundUp(atLeast, LARGEST_PAGE);
    try (FileChannel file =
        FileChannel.open(Files.createTempFile("moe-soak", null), READ, WRITE, DELETE_ON_CLOSE)) {
      ByteBuffer mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, bytes + LARGEST_PAGE);
      file.truncate(bytes);
      return mapped.slice(0, bytes).put(0, new byte[bytes]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
