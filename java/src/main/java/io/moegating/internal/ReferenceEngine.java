package io.moegating.internal;

import io.moegating.Backend;
import io.moegating.GateSpec;
import org.jspecify.annotations.Nullable;

/** Runs the {@link Reference} over the caller's memory. */
final class ReferenceEngine implements Engine {
  private final Pool<Reference> references;
  private final String description;

  ReferenceEngine(GateSpec spec, String description) {
    this.references = new Pool<>(() -> new Reference(spec));
    this.references.giveBack(new Reference(spec));
    this.description = description;
  }

  @Override
  public void route(
      LogitRows logits, int firstToken, int tokens, float @Nullable [] bias, Results out) {
    if (bias != null) {
      Arguments.checkFinite(bias);
    }
    Reference reference = references.take();
    for (int token = 0; token < tokens; token++) {
      logits.readRow(firstToken + token, reference.logits);
      reference.route(bias);
      out.ids().writeRow(token, reference.chosen);
      out.weights().writeRow(token, reference.weights);
      HostMemory scores = out.scores();
      if (scores != null) {
        scores.writeRow(token, reference.scores);
      }
    }
    references.giveBack(reference);
  }

  @Override
  public String explain(LogitRows logits, int tokens, float @Nullable [] bias, Results out) {
    return description;
  }

  @Override
  public Backend backend() {
    return Backend.REFERENCE;
  }

  @Override
  public void close() {}

  @Override
  public String toString() {
    return description;
  }
}
