package com.example.router;

import io.moegating.Backend;
import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.Logits;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import java.util.Arrays;

/** Routes a batch on the native kernel, and says how. */
public final class Main {
  private static final int TOKENS = 64;
  private static final int EXPERTS = 128;
  private static final int K = 2;

  private Main() {}

  public static void main(String[] args) {
    float[] values = new float[TOKENS * EXPERTS];
    for (int token = 0; token < TOKENS; token++) {
      values[token * EXPERTS + token] = 1;
      values[token * EXPERTS + token + TOKENS] = 1;
    }
    Logits logits = Logits.of(values, TOKENS, EXPERTS);
    Routing out = Routing.allocate(TOKENS, K);

    // A back end that is asked for by name never falls back.
    try (Gate gate = MoeGatingTopK.open(GateSpec.of(EXPERTS, K), Backend.CPU)) {
      gate.route(logits, out);
      System.out.println("Java " + Runtime.version().feature() + ", " + Gate.class.getModule());
      System.out.println(gate.explain(logits, TOKENS, null, out));
    }
    System.out.println(
        "token 7: " + Arrays.toString(out.experts(7)) + " " + Arrays.toString(out.weights(7)));
  }
}
