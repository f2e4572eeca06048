package io.moegating.cli;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.OutputFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The files of one command. An output is refused, before any work, if it cannot be written or would
 * replace a file named earlier. A null path is a flag that was not given.
 */
public final class CommandFiles {
  private final List<Path> inputs = new ArrayList<>();
  private final List<Path> outputs = new ArrayList<>();

  public CommandFiles reads(@Nullable Path file) {
    return file == null ? this : readsAll(List.of(file));
  }

  public CommandFiles readsAll(List<Path> files) {
    inputs.addAll(files);
    return this;
  }

  public CommandFiles writes(@Nullable Path file) throws FileException {
    if (file == null) {
      return this;
    }
    if (isAmong(file, inputs)) {
      throw new FileException(file, "it is an input, which writing would destroy");
    }
    if (isAmong(file, outputs)) {
      throw new FileException(file, "it is named for two outputs");
    }
    OutputFile.create(file).close();
    outputs.add(file);
    return this;
  }

  private static boolean isAmong(Path file, List<Path> others) throws FileException {
    try {
      for (Path other : others) {
        if (isSame(file, other)) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      throw new FileException(file, e);
    }
  }

  private static boolean isSame(Path file, Path other) throws IOException {
    boolean bothExist = Files.exists(file) && Files.exists(other);
    return bothExist
        ? Files.isSameFile(file, other)
        : file.toAbsolutePath().normalize().equals(other.toAbsolutePath().normalize());
  }
}
