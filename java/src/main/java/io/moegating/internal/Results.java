package io.moegating.internal;

import io.moegating.GateSpec;
import org.jspecify.annotations.Nullable;

/** Where the caller's results go: dense matrices, one row a token. */
public record Results(HostMemory ids, HostMemory weights, @Nullable HostMemory scores) {
  public void checkNotFreed() {
    ids.checkNotFreed();
    weights.checkNotFreed();
    if (scores != null) {
      scores.checkNotFreed();
    }
  }

  /** Refuses a call that would write over its own input or output within one array. */
  public void checkApartFrom(LogitRows logits, int firstToken, int tokens, GateSpec spec) {
    HostMemory input = logits.memory();
    if (scores == null && !weights.sharesArrayWith(input)) {
      return;
    }
    long start = logits.rowStart(firstToken);
    long end =
        logits.rowStart(firstToken + tokens - 1) + (long) spec.experts() * logits.type().bytes();
    long weightBytes = (long) tokens * spec.k() * Float.BYTES;
    long scoreBytes = (long) tokens * spec.experts() * Float.BYTES;
    if (weights.overlaps(weightBytes, input, start, end)
        || (scores != null
            && (scores.overlaps(scoreBytes, input, start, end)
                || scores.overlaps(scoreBytes, weights, 0, weightBytes)))) {
      throw new IllegalArgumentException("logits, weights and scores overlap, but must be apart");
    }
  }
}
