package io.moegating.dispatch;

import static io.moegating.internal.Arguments.checkRange;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How many rows of a batch are in use, and which of those are real tokens and not padding. Every
 * step takes one. Padding counts towards no load, capacity or loss, and is sent to no expert.
 *
 * <p>Make it once and {@code set} it for each batch. Threads may share it while none sets it.
 */
public final class LiveTokens {
  private int tokens;
  private int leading;
  private boolean @Nullable [] mask;

  private LiveTokens() {}

  /**
   * Starts with no padding.
   *
   * @param tokens the rows in use
   * @return a new instance
   */
  public static LiveTokens of(int tokens) {
    return new LiveTokens().set(tokens);
  }

  /**
   * Describes a batch with no padding.
   *
   * @param tokens the rows in use
   * @return this
   */
  public LiveTokens set(int tokens) {
    return set(tokens, tokens);
  }

  /**
   * Describes a batch that is padded at its end.
   *
   * @param tokens the rows in use
   * @param liveCount how many of them, from the first, are real
   * @return this
   */
  public LiveTokens set(int tokens, int liveCount) {
    checkRange("tokens", tokens, 0, Integer.MAX_VALUE);
    checkRange("liveCount", liveCount, 0, tokens);
    this.tokens = tokens;
    leading = liveCount;
    mask = null;
    return this;
  }

  /**
   * Describes a batch that is padded anywhere.
   *
   * @param tokens the rows in use
   * @param mask true for each real token; it is not copied, so each step sees it as it then is
   * @return this
   */
  public LiveTokens set(int tokens, boolean[] mask) {
    checkRange("the length of mask", mask.length, tokens, Long.MAX_VALUE);
    set(tokens);
    this.mask = mask;
    return this;
  }

  /** {@return the rows in use, with the padding} */
  public int tokens() {
    return tokens;
  }

  /** {@return whether a row in use is a real token} */
  public boolean isLive(int token) {
    return Objects.checkIndex(token, tokens) < leading && (mask == null || mask[token]);
  }

  /** {@return the real tokens} */
  public int liveCount() {
    int count = 0;
    for (int token = 0; token < tokens; token++) {
      count += isLive(token) ? 1 : 0;
    }
    return count;
  }

  @Override
  public String toString() {
    return liveCount() + " of " + tokens + " tokens live";
  }
}
