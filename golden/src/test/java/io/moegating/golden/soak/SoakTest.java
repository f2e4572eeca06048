package io.moegating.golden.soak;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.moegating.Backend;
import io.moegating.golden.soak.Counts.Event;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A moment of the soak, with its checks on each call. */
class SoakTest {
  @ParameterizedTest
  @CsvSource({"CPU, 8000, 8192", "CUDA, 80, 512"})
  void aShortSoakPasses(Backend backend, int calls, int largestBatch) throws Exception {
    assumeTrue(Backend.CPU.status().available(), "no native code");
    boolean virtualThreads = Runtime.version().feature() >= 21;
    try (Soak soak = new Soak(new Settings(backend, calls, largestBatch, virtualThreads, 0))) {
      soak.round(calls);
      assertTrue(soak.counts.of(Event.EXACT_CALLS) >= calls, soak.counts::toString);
      for (Event event : List.of(Event.REFUSALS_AFTER_CLOSE, Event.BAD_ARGUMENTS_REFUSED)) {
        assertTrue(soak.counts.of(event) > 0, soak.counts::toString);
      }
    }
  }
}
