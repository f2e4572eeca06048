/** Turns a hardware model and a gating workload into a plan. */
@SuppressWarnings("module") // The modules named after "to" are built later.
module io.moegating.tiling {
  requires static org.jspecify;

  exports io.moegating.tiling;
  exports io.moegating.tiling.internal to
      io.moegating;
}
