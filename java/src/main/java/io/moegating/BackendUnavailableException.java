package io.moegating;

import org.jspecify.annotations.Nullable;

/** A back end that was asked for by name cannot run here. The message has cause and remedy. */
public final class BackendUnavailableException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /**
   * Makes the exception.
   *
   * @param message what is missing, and how to supply it
   * @param cause the failure behind it, if there was one
   */
  public BackendUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
