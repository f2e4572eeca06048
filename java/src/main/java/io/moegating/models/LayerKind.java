package io.moegating.models;

/** What one of a model's layers does with a token. */
public enum LayerKind {
  /** It has no experts to choose from. */
  DENSE,
  /** A gate chooses its experts. */
  ROUTED,
  /** A table indexed by token id chooses its experts, so its logits do not. */
  HASHED
}
