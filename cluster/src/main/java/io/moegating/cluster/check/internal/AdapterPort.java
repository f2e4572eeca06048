package io.moegating.cluster.check.internal;

/**
 * A port as ibstat lists it.
 *
 * @param name the adapter's, with the port's number if the adapter has several: NCCL's spelling
 * @param gbps the rate shown, which means nothing while the port is down
 */
record AdapterPort(
    String name,
    String adapter,
    String model,
    String firmware,
    String linkLayer,
    String state,
    String physicalState,
    double gbps) {
  static final String INFINIBAND = "InfiniBand";

  boolean isUp() {
    return state.equals("Active");
  }

  /** Such as "400G", or "Down, Polling". */
  String condition() {
    return isUp() ? Words.figure(gbps) + "G" : state + ", " + physicalState;
  }

  boolean isInfiniBand() {
    return linkLayer.equals(INFINIBAND);
  }

  /** Ports of one kind have the same model and link layer, and so should run at the same rate. */
  String kind() {
    return model + " " + linkLayer;
  }
}
