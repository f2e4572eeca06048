package io.moegating.cli.fabric;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.OutputFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The files of one command. An output is refused, before any work, if it cannot be written. */
final class Paths {
  private final List<Path> taken = new ArrayList<>();

  Paths reads(@Nullable Path file) {
    if (file != null) {
      taken.add(file);
    }
    return this;
  }

  Paths writes(@Nullable Path file) throws FileException {
    if (file != null) {
      for (Path other : taken) {
        if (isSame(file, other)) {
          throw new FileException(file, "the command also reads or writes it; choose another name");
        }
      }
      OutputFile.create(file).close();
      taken.add(file);
    }
    return this;
  }

  private static boolean isSame(Path file, Path other) throws FileException {
    try {
      boolean bothExist = Files.exists(file) && Files.exists(other);
      return bothExist
          ? Files.isSameFile(file, other)
          : file.toAbsolutePath().normalize().equals(other.toAbsolutePath().normalize());
    } catch (IOException e) {
      throw new FileException(file, e);
    }
  }
}
