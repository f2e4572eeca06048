package io.moegating.formats.internal;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.moegating.formats.FileException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Holds on disk what would not fit in memory, and is gone when closed. */
public final class ScratchFile implements Sink, AutoCloseable {
  private final Path folder;
  private final FileChannel channel;

  public ScratchFile(Path folder) throws FileException {
    this.folder = folder;
    try {
      channel =
          FileChannel.open(
              Files.createTempFile(folder, ".moe-", ".part"), READ, WRITE, DELETE_ON_CLOSE);
    } catch (IOException e) {
      throw new FileException(folder, e);
    }
  }

  @Override
  public void write(long position, ByteBuffer bytes) throws FileException {
    try {
      OutputFile.writeFully(channel, position, bytes);
    } catch (IOException e) {
      throw new FileException(folder, e);
    }
  }

  /** What has been written, under the name of the file that it stands for. */
  public InputFile readAs(Path original) throws FileException {
    try {
      return new InputFile(original, channel, channel.size());
    } catch (IOException e) {
      throw new FileException(folder, e);
    }
  }

  @Override
  public void close() throws FileException {
    try {
      channel.close();
    } catch (IOException e) {
      throw new FileException(folder, e);
    }
  }
}
