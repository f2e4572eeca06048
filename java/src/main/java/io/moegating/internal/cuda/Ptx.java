package io.moegating.internal.cuda;

import io.moegating.BackendUnavailableException;
import io.moegating.tiling.internal.CudaVariant;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The kernels in the jar. cmake/CudaKernels.cmake puts them there. */
public final class Ptx {
  /** In ascending order. 80 is sm_80. */
  public static final List<Integer> TARGETS = List.of(75, 80);

  static final int OLDEST_TARGET = TARGETS.get(0);

  private static final Pattern RELEASE = Pattern.compile("release (\\d+)\\.(\\d+)");

  private Ptx() {}

  /** The CUDA version of the nvcc that wrote them, numbered as a driver's is, or 0 if unknown. */
  static int compilerVersion() {
    byte[] any = read(CudaVariant.FAST_8X4.moduleName(), OLDEST_TARGET);
    Matcher release = RELEASE.matcher(new String(any, StandardCharsets.US_ASCII));
    return release.find()
        ? 1000 * Integer.parseInt(release.group(1)) + 10 * Integer.parseInt(release.group(2))
        : 0;
  }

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
