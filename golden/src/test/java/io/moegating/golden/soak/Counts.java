package io.moegating.golden.soak;

import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How often each thing happened. */
final class Counts {
  enum Event {
    EXACT_CALLS,
    LARGE_CALLS,
    LARGE_CALLS_PLANNED_FOR_HELPERS,
    INTERRUPTED_CALLS,
    CALLS_ON_CHANGING_INPUT,
    OPENS,
    CLOSES_DURING_A_CALL,
    REFUSALS_AFTER_CLOSE,
    BAD_ARGUMENTS_REFUSED
  }

  private final LongAdder[] counts =
      Stream.generate(LongAdder::new).limit(Event.values().length).toArray(LongAdder[]::new);

  void add(Event event) {
    counts[event.ordinal()].increment();
  }

  long of(Event event) {
    return counts[event.ordinal()].sum();
  }

  @Override
  public String toString() {
    return Stream.of(Event.values()).map(this::line).collect(Collectors.joining("\n"));
  }

  private String line(Event event) {
    String name = event.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return String.format(Locale.ROOT, "%,12d %s", of(event), name);
  }
}
