package io.moegating.internal;

import io.moegating.Backend;
import io.moegating.BackendStatus;
import io.moegating.BackendUnavailableException;
import io.moegating.GateOptions;
import io.moegating.GateSpec;
import io.moegating.internal.ascend.AscendBackend;
import io.moegating.internal.cpu.CpuEngine;
import io.moegating.internal.cpu.CpuLibrary;

/** Opens back ends by name, and makes the automatic choice. */
public final class Backends {
  private static final String REFERENCE = "reference (plain Java)";

  private Backends() {}

  public static Engine open(GateSpec spec, GateOptions options) {
    Backend backend = options.backend();
    if (backend != Backend.AUTO && backend != Backend.CPU && options.instructionSet().isPresent()) {
      throw Arguments.refused("backend", backend, "CPU or AUTO when an instruction set is forced");
    }
    return switch (backend) {
      case AUTO -> openBest(spec, options);
      case REFERENCE -> new ReferenceEngine(spec, REFERENCE);
      case CPU -> CpuEngine.open(spec, options);
      case CUDA -> throw notIncluded(backend);
      case ASCEND -> AscendBackend.open(spec, options);
    };
  }

  private static Engine openBest(GateSpec spec, GateOptions options) {
    try {
      return CpuEngine.open(spec, options);
    } catch (BackendUnavailableException noKernel) {
      if (options.instructionSet().isPresent()) {
        throw noKernel;
      }
      return new ReferenceEngine(spec, REFERENCE + ", because " + noKernel.getMessage());
    }
  }

  public static BackendStatus status(Backend backend) {
    try {
      return new BackendStatus(backend, true, describe(backend));
    } catch (BackendUnavailableException unavailable) {
      return new BackendStatus(backend, false, String.valueOf(unavailable.getMessage()));
    }
  }

  private static String describe(Backend backend) {
    return switch (backend) {
      case AUTO -> status(Backend.CPU).available() ? "uses cpu" : "uses reference";
      case REFERENCE -> "plain Java";
      case CPU -> CpuLibrary.describe();
      case CUDA -> throw notIncluded(backend);
      case ASCEND -> AscendBackend.describe();
    };
  }

  private static BackendUnavailableException notIncluded(Backend backend) {
    return new BackendUnavailableException(
        "this version has no " + backend + " back end; use the CPU back end", null);
  }
}
