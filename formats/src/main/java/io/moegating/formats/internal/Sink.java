package io.moegating.formats.internal;

import io.moegating.formats.FileException;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/** A file that is written at any position, and from any thread. */
public interface Sink {
  /** Writes all that remains of a buffer. */
  void write(long position, ByteBuffer bytes) throws FileException;

  /** Writes from the start on. Closing the stream flushes it, and leaves the file open. */
  default OutputStream stream() {
    OutputStream unbuffered =
        new OutputStream() {
          private long position;

          @Override
          public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            Sink.this.write(position, ByteBuffer.wrap(bytes, offset, length));
            position += length;
          }
        };
    return new BufferedOutputStream(unbuffered, 1 << 16);
  }
}
