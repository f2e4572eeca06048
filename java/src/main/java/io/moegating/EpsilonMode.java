package io.moegating;

/** How epsilon enters the divisor when weights are renormalised. */
public enum EpsilonMode {
  /** sum + epsilon. */
  ADD,
  /** max(sum, epsilon). */
  MAX
}
