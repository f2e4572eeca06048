package io.moegating;

/** How a logit becomes a score. Under each, a logit of -inf or NaN scores 0. */
public enum ScoreFunction {
  /** Softmax over all the experts. */
  SOFTMAX,
  /** 1 / (1 + e<sup>-x</sup>). */
  SIGMOID,
  /** The square root of ln(1 + e<sup>x</sup>). */
  SQRTSOFTPLUS
}
