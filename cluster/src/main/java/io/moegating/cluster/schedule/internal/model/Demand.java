package io.moegating.cluster.schedule.internal.model;

/** A chunk that one device holds, and that one other or all the others need. */
public record Demand(int source, int target, double bytes) {
  public static final int EVERYONE = -1;

  public boolean isCopied() {
    return target == EVERYONE;
  }

  public boolean isWantedBy(int device) {
    return isCopied() ? device != source : device == target;
  }
}
