package io.moegating.formats.internal.table;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.InputFile;
import java.io.IOException;
import java.util.Optional;

/**
 * Why a table was refused, where one of the {@link TableOptions} may settle it. It is the cause of
 * the {@link FileException}, for callers that try other options or have no flags to offer.
 */
public final class Doubt extends IOException {
  private static final long serialVersionUID = 1;

  /** What is in doubt. */
  public enum Subject {
    HEADER,
    INDEX_COLUMN,
    TITLE,
    EMPTY_ROWS,
    DECIMAL_MARK
  }

  private final Subject subject;
  private final String problem;

  private Doubt(Subject subject, String problem, String remedy) {
    super(problem + "; " + remedy);
    this.subject = subject;
    this.problem = problem;
  }

  static FileException refusal(InputFile file, Subject subject, String problem, String remedy) {
    return new FileException(file.path(), new Doubt(subject, problem, remedy));
  }

  /** Empty if the refusal has another cause. */
  public static Optional<Doubt> behind(FileException refusal) {
    return refusal.getCause() instanceof Doubt doubt ? Optional.of(doubt) : Optional.empty();
  }

  public Subject subject() {
    return subject;
  }

  /** The message without its remedy, which names flags. */
  public String problem() {
    return problem;
  }
}
