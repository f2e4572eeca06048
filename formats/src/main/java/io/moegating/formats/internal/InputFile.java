package io.moegating.formats.internal;

import io.moegating.formats.FileException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** A plain file, read at any position. */
public final class InputFile implements AutoCloseable {
  private final Path path;
  private final FileChannel channel;
  private final long size;

  private InputFile(Path path) throws IOException {
    if (Files.exists(path) && !Files.isRegularFile(path)) {
      throw new FileException(
          path, Files.isDirectory(path) ? "it is a folder, not a file" : "it is not a plain file");
    }
    this.path = path;
    channel = FileChannel.open(path);
    size = channel.size();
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
