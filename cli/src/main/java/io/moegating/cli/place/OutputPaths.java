package io.moegating.cli.place;

import io.moegating.formats.FileException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps an output from replacing an input, or another output. */
final class OutputPaths {
  private OutputPaths() {}

  static void check(List<Path> inputs, @Nullable Path... outputs) throws IOException {
    List<Path> taken = new ArrayList<>();
    for (Path input : inputs) {
      taken.add(resolved(input));
    }
    for (Path output : outputs) {
      if (output != null) {
        int clash = taken.indexOf(resolved(output));
        if (clash >= 0) {
          throw new FileException(
              output,
              clash < inputs.size()
                  ? "it is an input, which writing would destroy"
                  : "it is named for two outputs");
        }
        taken.add(resolved(output));
      }
    }
  }

  private static Path resolved(Path path) throws IOException {
    return Files.exists(path) ? path.toRealPath() : path.toAbsolutePath().normalize();
  }
}
