package io.moegating;

/** How a group of experts is rated. */
public enum GroupScore {
  /** By its largest key. */
  MAX,
  /** By its two largest keys, added. */
  TOP2SUM
}
