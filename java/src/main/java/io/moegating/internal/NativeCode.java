package io.moegating.internal;

import io.moegating.BackendUnavailableException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import org.bytedeco.javacpp.Loader;
import org.jspecify.annotations.Nullable;

/** The outcome of loading one back end's JNI library. A failure is kept, to be repeated on use. */
public final class NativeCode {
  private final @Nullable String problem;
  private final @Nullable Throwable cause;

  private NativeCode(@Nullable String problem, @Nullable Throwable cause) {
    this.problem = problem;
    this.cause = cause;
  }

  /**
   * Loads the library of a class of native methods.
   *
   * @param backend its name in lower case
   */
  public static NativeCode load(String backend, Class<?> nativeMethods) {
    Optional<String> notBuilt = whyNotBuilt(backend);
    if (notBuilt.isPresent()) {
      return new NativeCode("this jar has no " + backend + " kernel: " + notBuilt.get(), null);
    }
    try {
      LibraryCache.dropIfStale(nativeMethods);
      if (Loader.load(nativeMethods) == null) {
        return new NativeCode("JavaCPP is set not to load native libraries", null);
      }
      return new NativeCode(null, null);
    } catch (IOException | LinkageError | RuntimeException failure) {
      return new NativeCode(
          "the "
              + backend
              + " kernel did not load ("
              + rootMessage(failure)
              + "); "
              + remedy(failure),
          failure);
    }
  }

  /** Throws the reason, if the library did not load. */
  public void require() {
    if (problem != null) {
      throw new BackendUnavailableException(problem, cause);
    }
  }

  /** What the build recorded when it left a back end out, with the remedy. */
  public static Optional<String> whyNotBuilt(String backend) {
    return note("all").or(() -> note(backend));
  }

  private static Optional<String> note(String name) {
    try (InputStream in = NativeCode.class.getResourceAsStream("not-built/" + name + ".txt")) {
      return in == null
          ? Optional.empty()
          : Optional.of(new String(in.readAllBytes(), StandardCharsets.UTF_8).strip());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Throwable root(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause == null ? failure : root(cause);
  }

  public static String rootMessage(Throwable failure) {
    Throwable root = root(failure);
    return root.getMessage() == null ? root.toString() : root.getMessage();
  }

  private static String remedy(Throwable failure) {
    if (root(failure) instanceof IllegalCallerException) {
      return "run Java with --enable-native-access=ALL-UNNAMED, or on the module path with"
          + " --enable-native-access=io.moegating,org.bytedeco.javacpp";
    }
    return "use a jar built on this kind of machine, and let -Dorg.bytedeco.javacpp.cachedir name"
        + " a folder that allows writing and executing";
  }
}
