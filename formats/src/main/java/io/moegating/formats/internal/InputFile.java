package io.moegating.formats.internal;

import io.moegating.formats.FileException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A plain file, read at any position and from any thread. */
public final class InputFile implements AutoCloseable {
  private final Path path;
  private final FileChannel channel;
  private final long size;
  private @Nullable MappedBytes mapped;

  private InputFile(Path path) throws IOException {
    if (Files.exists(path) && !Files.isRegularFile(path)) {
      throw new FileException(
          path, Files.isDirectory(path) ? "it is a folder, not a file" : "it is not a plain file");
    }
    this.path = path;
    channel = FileChannel.open(path);
    size = channel.size();
  }

  /** Reads a scratch file that stands for {@code path}, which is the one that errors name. */
  InputFile(Path path, FileChannel channel, long size) {
    this.path = path;
    this.channel = channel;
    this.size = size;
  }

  public static InputFile open(Path path) throws FileException {
    try {
      return new InputFile(path);
    } catch (IOException e) {
      throw new FileException(path, e);
    }
  }

  public Path path() {
    return path;
  }

  public long size() {
    return size;
  }

  /** Fills all that remains of a buffer. */
  public void read(long position, ByteBuffer into) throws FileException {
    try {
      for (long at = position; into.hasRemaining(); ) {
        int count = channel.read(into, at);
        if (count < 0) {
          throw problem("it ends early, at byte " + at);
        }
        at += count;
      }
    } catch (IOException e) {
      throw new FileException(path, e);
    }
  }

  /** Reads into a new little-endian buffer. */
  public ByteBuffer read(long position, int length) throws FileException {
    ByteBuffer bytes = ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    read(position, bytes);
    return bytes.flip();
  }

  /** The first bytes, or all that there are. */
  public ByteBuffer start(int most) throws FileException {
    return read(0, (int) Math.min(most, size));
  }

  /** Some of the bytes in order; {@code progress} hears how many each read took. */
  public InputStream stream(long position, long length, LongConsumer progress) {
    return new InputStream() {
      private long done;

      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
      }

      @Override
      public int read(byte[] into, int offset, int most) throws IOException {
        if (done == length && most > 0) {
          return -1;
        }
        int count = (int) Math.min(most, length - done);
        InputFile.this.read(position + done, ByteBuffer.wrap(into, offset, count));
        done += count;
        progress.accept(count);
        return count;
      }
    };
  }

  synchronized MappedBytes mapped() throws FileException {
    try {
      if (mapped == null) {
        mapped = new MappedBytes(channel, size);
      }
      return mapped;
    } catch (IOException e) {
      throw new FileException(path, e);
    }
  }

  public FileException problem(String problem) {
    return new FileException(path, problem);
  }

  @Override
  public void close() throws FileException {
    try {
      channel.close();
    } catch (IOException e) {
      throw new FileException(path, e);
    }
  }
}
