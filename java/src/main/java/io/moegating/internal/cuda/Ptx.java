package io.moegating.internal.cuda;

import io.moegating.BackendUnavailableException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** The kernels in the jar. cmake/CudaKernels.cmake puts them there. */
public final class Ptx {
  /** In ascending order. 80 is sm_80. */
  public static final List<Integer> TARGETS = List.of(75, 80);

  static final int OLDEST_TARGET = TARGETS.get(0);

  private Ptx() {}

  /** A module's text for the latest target that a chip can run. */
  public static byte[] read(String module, int capability) {
    int target = OLDEST_TARGET;
    for (int candidate : TARGETS) {
      target = candidate <= capability ? candidate : target;
    }
    String file = "ptx/" + module + "-sm_" + target + ".ptx";
    try (InputStream in = Ptx.class.getResourceAsStream(file)) {
      if (in == null) {
        throw new BackendUnavailableException(
            "this jar lacks " + file + "; build it again where nvcc is installed", null);
      }
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
