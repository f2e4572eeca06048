/** Mixture-of-Experts gating. Start at {@link io.moegating.MoeGatingTopK}. */
module io.moegating {
  requires static org.bytedeco.cuda;
  requires static org.jspecify;
  requires transitive io.moegating.tiling;
  requires transitive org.bytedeco.javacpp;

  exports io.moegating;
  exports io.moegating.dispatch;
  exports io.moegating.models;
  exports io.moegating.training;
}
