package io.moegating.formats;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** A file could not be read, understood or written. The message names it and the cause. */
public final class FileException extends IOException {
  private static final long serialVersionUID = 1;

  /**
   * Makes the exception for a file's content.
   *
   * @param file the file
   * @param problem what is wrong with it
   */
  public FileException(Path file, String problem) {
    super(file + ": " + problem);
  }

  /**
   * Makes the exception for a failure of the file system.
   *
   * @param file the file
   * @param cause the failure
   */
  public FileException(Path file, IOException cause) {
    super(
        cause instanceof FileException ? cause.getMessage() : file + ": " + plainly(cause), cause);
  }

  private static String plainly(IOException cause) {
    if (cause instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    if (cause instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (cause instanceof FileSystemException failure && failure.getReason() != null) {
      return failure.getReason();
    }
    return String.valueOf(cause.getMessage());
  }
}
