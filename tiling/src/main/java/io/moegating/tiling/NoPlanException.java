package io.moegating.tiling;

/** No strategy fits a shape on some hardware. The message gives each one's reason. */
public final class NoPlanException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /**
   * Makes the exception.
   *
   * @param message the shape, the hardware and the reasons
   */
  public NoPlanException(String message) {
    super(message);
  }
}
