package io.moegating.cluster.schedule;

import io.moegating.cluster.schedule.ScheduleChecker.Fault;
import java.util.Locale;

/** Ends a check at its first fault. */
final class Rejection extends Exception {
  private static final long serialVersionUID = 1;

  final Fault fault;

  // The annotation that this check asks for would be a dependency of the library.
  @SuppressWarnings("AnnotateFormatMethod")
  Rejection(Fault fault, String pattern, Object... values) {
    super(String.format(Locale.ROOT, pattern, values));
    this.fault = fault;
  }
}
