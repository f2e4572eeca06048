package io.moegating.cluster.schedule.internal.exact;

import com.google.ortools.Loader;
import java.util.Optional;

/** Loads the optional solver once, when it is first asked for. */
public final class OrTools {
  private static final Optional<String> MISSING = load();

  private OrTools() {}

  /** What keeps it from running here, if anything. */
  public static Optional<String> missing() {
    return MISSING;
  }

  private static Optional<String> load() {
    try {
      Loader.loadNativeLibraries();
      return Optional.empty();
    } catch (NoClassDefFoundError e) {
      return Optional.of(
          "add com.google.ortools:ortools-java, with its dependencies, to the class path ("
              + e.getMessage()
              + " was not found)");
    } catch (LinkageError | RuntimeException e) {
      return Optional.of(
          "its native library, in com.google.ortools:ortools-OS-ARCH, did not load ("
              + e.getMessage()
              + ")");
    }
  }
}
