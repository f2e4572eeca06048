package io.moegating.fuzz;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.moegating.formats.FileException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.Timeout.ThreadMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SavedInputsTest {
  @TempDir Path folder;

  /** Each lies in a folder that is named after its target. */
  static List<Path> savedInputs() throws IOException {
    try (Stream<Path> faults = Files.walk(Samples.file("fuzz/faults"));
        Stream<Path> seeds = Files.walk(Samples.file("fuzz/seeds"))) {
      return Stream.concat(faults, seeds)
          .filter(Files::isRegularFile)
          .filter(file -> !file.getFileName().toString().startsWith("."))
          .sorted()
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("savedInputs")
  @Timeout(value = 60, threadMode = ThreadMode.SEPARATE_THREAD) // Only to end a hang.
  void isUsedOrClearlyRefused(Path file) {
    Target target = Target.named(file.getParent().getFileName().toString());
    assertDoesNotThrow(() -> target.offer(Files.readAllBytes(file), folder), file.toString());
  }

  @Test
  void theWordsOfTheJdkAreNoRefusal() {
    Input input = new Input(new byte[0], folder);
    assertThrows(NumberFormatException.class, () -> input.attempt(() -> Integer.parseInt("x")));
    for (String words : List.of("null", "For input string: \"x\"")) {
      FileException passedOn = new FileException(folder, words);
      assertThrows(
          FileException.class,
          () ->
              input.attempt(
                  () -> {
                    throw passedOn;
                  }));
    }
  }
}
