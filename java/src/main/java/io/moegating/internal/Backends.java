package io.moegating.internal;

import io.moegating.Backend;
import io.moegating.BackendStatus;
import io.moegating.BackendUnavailableException;
import io.moegating.GateOptions;
import io.moegating.GateSpec;
import io.moegating.internal.ascend.AscendBackend;
import io.moegating.internal.cpu.CpuEngine;
import io.moegating.internal.cpu.CpuLibrary;
import io.moegating.internal.cuda.CudaBackend;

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
      case CUDA -> CudaBackend.open(spec, options);
      case ASCEND -> AscendBackend.open(spec, options);
    };
  }

  private static Engine openBest(GateSpec spec, GateOptions options) {
    try {
      CpuEngine cpu = CpuEngine.open(spec, options);
      if (options.instructionSet().isPresent()) {
        return cpu;
      }
      GpuSavings savings = new GpuSavings(spec, cpu.workloads());
      return new AutoEngine(cpu, savings, () -> CudaBackend.open(spec, options));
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
      case CUDA -> CudaBackend.describe();
      case ASCEND -> AscendBackend.describe();
    };
  }
}
