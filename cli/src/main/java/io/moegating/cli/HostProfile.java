package io.moegating.cli;

import io.moegating.formats.FileException;
import io.moegating.formats.HardwareFile;
import io.moegating.tiling.DeviceKind;
import io.moegating.tiling.Hardware;
import java.nio.file.Files;
import java.nio.file.Path;

/** The calibration that {@code moe calibrate} saves and the other commands pick up. */
public final class HostProfile {
  private HostProfile() {}

  public static Path path() {
    String configured = System.getenv("XDG_CONFIG_HOME");
    Path folder =
        configured == null || configured.isEmpty()
            ? Path.of(System.getProperty("user.home"), ".config")
            : Path.of(configured);
    return folder.resolve("moe").resolve("host.json");
  }

  /** This machine as detected, with the saved coefficients if there are any. */
  public static Hardware load() throws FileException {
    if (!Files.exists(path())) {
      return Hardware.host();
    }
    Hardware saved = read();
    if (saved.kind() != DeviceKind.CPU) {
      throw new FileException(path(), "it is not a CPU's profile; run 'moe calibrate' again");
    }
    return Hardware.host().toBuilder().calibrationOf(saved).build();
  }

  private static Hardware read() {
    try {
      return HardwareFile.read(path());
    } catch (FileException e) {
      throw new IllegalArgumentException(
          e.getMessage() + "; delete it, or run 'moe calibrate' again", e);
    }
  }
}
