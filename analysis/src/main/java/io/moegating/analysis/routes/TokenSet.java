package io.moegating.analysis.routes;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** A set of tokens by their rows, in pages, since there may be more than a BitSet holds. */
final class TokenSet {
  private static final int PAGE_BITS = 20;

  private final Map<Long, BitSet> pages = new HashMap<>();

  /** False if the set had it already. */
  boolean add(long token) {
    BitSet page = pages.computeIfAbsent(token >> PAGE_BITS, unused -> new BitSet());
    boolean isNew = !page.get(placeInPage(token));
    page.set(placeInPage(token));
    return isNew;
  }

  boolean contains(long token) {
    BitSet page = pages.get(token >> PAGE_BITS);
    return page != null && page.get(placeInPage(token));
  }

  private static int placeInPage(long token) {
    return (int) (token & ((1 << PAGE_BITS) - 1));
  }
}
