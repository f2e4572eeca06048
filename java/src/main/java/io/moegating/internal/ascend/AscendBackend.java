package io.moegating.internal.ascend;

import io.moegating.BackendUnavailableException;
import io.moegating.GateOptions;
import io.moegating.GateSpec;
import io.moegating.internal.Engine;

/** The way into the Ascend back end. */
@SuppressWarnings("DoNotCallSuggester")
public final class AscendBackend {
  private AscendBackend() {}

  public static Engine open(GateSpec spec, GateOptions options) {
    throw notIncluded();
  }

  /** What it runs on. */
  public static String describe() {
    throw notIncluded();
  }

  private static BackendUnavailableException notIncluded() {
    return new BackendUnavailableException(
        "this version has no ASCEND back end; use the CPU back end", null);
  }
}
