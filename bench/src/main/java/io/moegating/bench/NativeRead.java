package io.moegating.bench;

import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.annotation.NoException;
import org.bytedeco.javacpp.annotation.Platform;

/** The function of bench/native/plain_read.h. */
@Platform(include = "plain_read.h", library = "jnimoeread")
@NoException
final class NativeRead {
  private NativeRead() {}

  static native int plainRead(IntPointer words, long first, long count);
}
