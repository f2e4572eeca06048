package io.moegating.cluster.check;

/**
 * Something that is wrong with the cluster.
 *
 * @param kind for programs
 * @param message for people; its wording may change
 */
public record Finding(Kind kind, String message) {
  /** What can be wrong. More kinds may be added. */
  public enum Kind {
    /** A rail's port is not active. */
    RAIL_DOWN,
    /** A rail runs below the rate of the rails. */
    RAIL_SLOW,
    /** A node has fewer rails than it should, and no port can be named as the missing one. */
    RAILS_MISSING,
    /** The nodes differ in their rails, their GPUs or the links between them. */
    NODES_DIFFER,
    /** A run broke off, or its log stops short of the last size. */
    RUN_FAILED,
    /** A run's results were wrong. */
    WRONG_VALUES,
    /** NCCL went between nodes over TCP. */
    SOCKETS,
    /** A run reached under 60% of the slowest algorithm's ceiling; less if it was small. */
    LOW_BANDWIDTH,
    /** A measurement is more than the rails can carry, so it or they are misdescribed. */
    ABOVE_CEILING,
    /** A measurement is under 90% of the reference's, or one of its rails is down here. */
    BELOW_REFERENCE,
    /** A target is above its ceiling. */
    TARGET_UNREACHABLE,
    /** A target is not above its ceiling, and no measurement reaches it. */
    TARGET_MISSED,
    /** A part of the input could not be judged, and may hide a fault. */
    NOT_CHECKED
  }
}
