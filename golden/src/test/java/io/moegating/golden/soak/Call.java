package io.moegating.golden.soak;

import io.moegating.Gate;
import io.moegating.Logits;
import io.moegating.Routing;

/** The arguments of one call. */
@SuppressWarnings("ArrayRecordComponent") // The gate takes an array, and no call is compared.
record Call(Logits logits, int firstToken, int tokens, float[] bias, Routing out) {
  void routeOn(Gate gate) {
    gate.route(logits, firstToken, tokens, bias, out);
  }

  Call with(Logits other) {
    return new Call(other, firstToken, tokens, bias, out);
  }

  Call with(float[] other) {
    return new Call(logits, firstToken, tokens, other, out);
  }

  Call with(Routing other) {
    return new Call(logits, firstToken, tokens, bias, other);
  }

  Call withRows(int first, int count) {
    return new Call(logits, first, count, bias, out);
  }

  int experts() {
    return logits.experts();
  }
}
