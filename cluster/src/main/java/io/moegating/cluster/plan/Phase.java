package io.moegating.cluster.plan;

/** What a step of inference does, which decides how its tokens travel. */
public enum Phase {
  /** One token of each sequence. A token is sent once for each expert that it chose. */
  DECODE,
  /** Whole prompts. A token is sent once to each island that needs it, and passed on inside. */
  PREFILL
}
