package io.moegating.bench;

import io.moegating.Gate;
import io.moegating.GateOptions;
import io.moegating.LogitType;
import io.moegating.Logits;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import java.util.Arrays;

/** The public API on Java arrays, so that crossing JNI and pinning are in the time. */
final class OurGate implements Contender {
  private final Inputs inputs;
  private final Logits logits;
  private final Routing out;
  private final Gate gate;

  OurGate(Inputs inputs, LogitType type, GateOptions options) {
    this.inputs = inputs;
    logits = inputs.onHeap(type);
    out = Routing.allocate(inputs.tokens, inputs.spec.k());
    gate = MoeGatingTopK.open(inputs.spec, options);
  }

  @Override
  public void run(int batch) {
    gate.route(logits, batch * inputs.tokens, inputs.tokens, inputs.bias, out);
  }

  @Override
  public void check(int batch) {
    Routing expected = inputs.expected(logits, batch);
    for (int token = 0; token < expected.tokens(); token++) {
      if (!Arrays.equals(expected.experts(token), out.experts(token))
          || !Arrays.equals(expected.weights(token), out.weights(token))) {
        throw new IllegalStateException("token " + token + " lacks the reference's bits");
      }
    }
  }

  @Override
  public String path() {
    return gate.explain(logits, inputs.tokens, inputs.bias, out);
  }

  @Override
  public void close() {
    gate.close();
  }
}
