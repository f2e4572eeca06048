package io.moegating.golden.soak;

import static org.junit.jupiter.api.Assertions.assertFalse;

import io.moegating.Gate;
import io.moegating.GateOptions;
import io.moegating.GateSpec;
import io.moegating.MoeGatingTopK;
import io.moegating.golden.soak.Counts.Event;
import java.util.function.Consumer;

/**
 * A gate that any thread may call or close at any time, and that knows which outcomes are right.
 */
final class SharedGate {
  private final Gate gate;
  private final Counts counts;
  private volatile boolean closeHasBegun;
  private volatile boolean closeHasReturned;

  SharedGate(GateSpec spec, GateOptions options, Counts counts) {
    this.gate = MoeGatingTopK.open(spec, options);
    this.counts = counts;
    counts.add(Event.OPENS);
  }

  /** Returns false if the call was rightly refused because the gate is closed. */
  boolean call(Consumer<Gate> call) {
    boolean wasClosed = closeHasReturned;
    try {
      call.accept(gate);
    } catch (IllegalStateException refusal) {
      if (!closeHasBegun || !"the gate is closed".equals(refusal.getMessage())) {
        throw refusal;
      }
      counts.add(Event.REFUSALS_AFTER_CLOSE);
      return false;
    }
    if (closeHasReturned) {
      assertFalse(wasClosed, "a closed gate took a call");
      counts.add(Event.CLOSES_DURING_A_CALL);
    }
    return true;
  }

  boolean plansForHelpers(Call call) {
    try {
      String plan = gate.explain(call.logits(), call.tokens(), call.bias(), call.out());
      return plan.startsWith("cpu") && plan.contains("shards") && !plan.contains(" 1 x 1 shards");
    } catch (IllegalStateException closed) {
      return false;
    }
  }

  void close() {
    closeHasBegun = true;
    gate.close();
    closeHasReturned = true;
  }
}
