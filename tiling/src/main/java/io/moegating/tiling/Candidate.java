package io.moegating.tiling;

import java.util.Optional;

/** The best that the planner could do with one strategy. */
public interface Candidate {
  /** {@return the strategy} */
  Strategy strategy();

  /** {@return whether the rules of thumb suggest it for this shape} They only break ties. */
  boolean suggested();

  /** {@return its fastest feasible plan, unless it was rejected} */
  Optional<Plan> plan();

  /** {@return why it has no feasible plan, if it has none} */
  Optional<String> rejection();
}
