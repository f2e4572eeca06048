package io.moegating.fuzz;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** The project's own files, for a target that needs a sound file beside the fuzzed one. */
final class Samples {
  interface Reader<T> {
    T read(Path file) throws IOException;
  }

  private Samples() {}

  static Path file(String name) {
    return Path.of(System.getProperty("moe.root"), name);
  }

  static <T> T read(String name, Reader<T> reader) {
    try {
      return reader.read(file(name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
