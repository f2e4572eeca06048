package io.moegating;

/** A GPU's or NPU's runtime reported an error. The call's results may be partly written. */
public final class DeviceException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /**
   * Makes the exception.
   *
   * @param message the runtime's function that failed, and the error's name
   */
  public DeviceException(String message) {
    super(message);
  }
}
