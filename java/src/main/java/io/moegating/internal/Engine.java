package io.moegating.internal;

import io.moegating.Backend;
import org.jspecify.annotations.Nullable;

/**
 * One gate's back end. It is called from many threads at once, and may be closed, once, while calls
 * are under way or about to begin. {@code toString} says what it runs on.
 */
public interface Engine {
  /**
   * Routes one token or more into the first rows of {@code out}. The gate has checked everything
   * except that the bias is finite.
   */
  void route(LogitRows logits, int firstToken, int tokens, float @Nullable [] bias, Results out);

  /** How that call would run. */
  String explain(LogitRows logits, int tokens, float @Nullable [] bias, Results out);

  Backend backend();

  void close();
}
