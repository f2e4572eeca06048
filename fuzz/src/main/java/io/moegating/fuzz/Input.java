package io.moegating.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The bytes of one try, which are a file just as a user would have it. */
final class Input {
  /** What shows that a refusal only passes on the words of the JDK. */
  private static final Pattern LEAK =
      Pattern.compile("For input string|No enum constant|java\\.lang\\.|^null$|^/\\S+: null$");

  interface Step {
    void run() throws IOException;
  }

  private final byte[] bytes;
  private final Path folder;

  Input(byte[] bytes, Path folder) {
    this.bytes = bytes;
    this.folder = folder;
  }

  String text() {
    return new String(bytes, UTF_8);
  }

  Path savedAs(String name) throws IOException {
    return savedAs(folder.resolve(name));
  }

  Path savedAs(Path file) throws IOException {
    return Files.write(file, bytes);
  }

  /** A folder of a target's own, so that what other inputs left behind is not in it. */
  Path emptyFolder() throws IOException {
    Path own = Files.createDirectories(folder.resolve("own"));
    try (DirectoryStream<Path> files = Files.newDirectoryStream(own)) {
      for (Path file : files) {
        Files.delete(file);
      }
    }
    return own;
  }

  /** Chooses by the length, so that the choice takes no bytes and most mutations keep it. */
  <T> T oneOf(List<T> choices) {
    return choices.get(bytes.length % choices.size());
  }

  /** Lets a step end in a clear refusal, but in no other failure. */
  void attempt(Step step) throws IOException {
    try {
      step.run();
    } catch (IOException | IllegalArgumentException failure) {
      if (!isClearRefusal(failure)) {
        throw failure;
      }
    }
  }

  private boolean isClearRefusal(Exception failure) {
    StackTraceElement[] trace = failure.getStackTrace();
    boolean isOurs = trace.length > 0 && trace[0].getClassName().startsWith("io.moegating.");
    String message = String.valueOf(failure.getMessage());
    Matcher leak = LEAK.matcher(message);
    return isOurs && !message.isBlank() && !(leak.find() && !text().contains(leak.group()));
  }
}
