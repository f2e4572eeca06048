package io.moegating.golden.soak;

import io.moegating.Backend;
import io.moegating.GateOptions;
import java.util.concurrent.atomic.AtomicReference;

/**
 * What all threads share of one router: its cases, its changing input, and its gate of the moment.
 */
final class Station {
  final Router router;
  final ChangingInput changingInput;

  /** Whether its gate stays open throughout, so that whatever a gate gathers with age shows. */
  final boolean isLasting;

  private final GateOptions alone;
  private final Counts counts;
  private final AtomicReference<SharedGate> gate = new AtomicReference<>();

  Station(Router router, boolean isLasting, Backend backend, Counts counts) {
    this.router = router;
    this.changingInput = new ChangingInput(router);
    this.isLasting = isLasting;
    this.alone = GateOptions.on(backend);
    this.counts = counts;
    replace(null, alone);
  }

  SharedGate gate() {
    return gate.get();
  }

  /** Leaves it with a gate that has no helpers and holds nothing on a device. */
  void renew() {
    SharedGate old = gate();
    old.close();
    replace(old, alone);
  }

  /** Puts a new gate in the place of a closed one, unless another thread is quicker. */
  void replace(SharedGate closed, GateOptions options) {
    SharedGate opened = new SharedGate(router.spec(), options, counts);
    if (!gate.compareAndSet(closed, opened)) {
      opened.close();
    }
  }
}
