package io.moegating.cluster.placement;

import static io.moegating.cluster.placement.Limits.inRange;
import static io.moegating.cluster.placement.Limits.require;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The devices of a cluster, with their nodes, their speeds and which of them have failed.
 * Immutable.
 *
 * <p>A device has an <em>id</em>, from 0, for good. The live ones also have a <em>rank</em>: their
 * position in order of id, which is all that a server knows them by.
 */
public final class Devices {
  private static final double SLOWEST = 1e-6;
  private static final double FASTEST = 1e9;

  private final int[] nodes;
  private final double[] speeds;
  private final boolean[] failed;
  private final int[] live;

  private Devices(int[] nodes, double[] speeds, boolean[] failed) {
    this.nodes = nodes;
    this.speeds = speeds;
    this.failed = failed;
    live = IntStream.range(0, nodes.length).filter(id -> !failed[id]).toArray();
    require(live.length > 0, "all %d devices have failed", nodes.length);
  }

  /**
   * Describes equal devices on one node.
   *
   * @param count how many
   * @return the devices
   */
  public static Devices of(int count) {
    return of(count, 1);
  }

  /**
   * Describes equal devices, with consecutive ids on each node.
   *
   * @param count how many in all
   * @param nodes the number of nodes, which must divide it
   * @return the devices
   */
  public static Devices of(int count, int nodes) {
    inRange("the number of devices", count, 1, Limits.DEVICES);
    inRange("the number of nodes", nodes, 1, count);
    require(count % nodes == 0, "%d devices do not divide evenly among %d nodes", count, nodes);
    return onNodes(IntStream.range(0, count).map(id -> id / (count / nodes)).toArray());
  }

  /**
   * Describes equal devices on nodes of any sizes.
   *
   * @param nodes the node of each id
   * @return the devices
   */
  public static Devices onNodes(int... nodes) {
    inRange("the number of devices", nodes.length, 1, Limits.DEVICES);
    Arrays.stream(nodes).forEach(node -> inRange("a node's number", node, 0, Limits.DEVICES - 1));
    double[] speeds = new double[nodes.length];
    Arrays.fill(speeds, 1);
    return new Devices(nodes.clone(), speeds, new boolean[nodes.length]);
  }

  /**
   * Gives the devices unequal speeds.
   *
   * @param speeds the tokens that each id serves in a given time, in any unit
   * @return the devices with those speeds
   */
  public Devices withSpeeds(double... speeds) {
    require(speeds.length == count(), "there are %d speeds for %d devices", speeds.length, count());
    for (int id = 0; id < speeds.length; id++) {
      require(
          speeds[id] >= SLOWEST && speeds[id] <= FASTEST,
          "the speed of device %d is %s, but must be from 1e-6 to 1e9",
          id,
          speeds[id]);
    }
    return new Devices(nodes, speeds.clone(), failed);
  }

  /**
   * Loses devices.
   *
   * @param ids those that have failed; naming one again is harmless
   * @return the devices after the failure
   */
  public Devices withFailed(int... ids) {
    return marked(ids, true);
  }

  /**
   * Loses whole nodes.
   *
   * @param lost the nodes that have failed
   * @return the devices after the failure
   */
  public Devices withFailedNodes(int... lost) {
    return withFailed(Arrays.stream(lost).flatMap(node -> Arrays.stream(idsOn(node))).toArray());
  }

  /**
   * Takes failed devices back. They return with no experts.
   *
   * @param ids those that work again
   * @return the devices after their return
   */
  public Devices withJoined(int... ids) {
    return marked(ids, false);
  }

  private Devices marked(int[] ids, boolean hasFailed) {
    boolean[] marks = failed.clone();
    for (int id : ids) {
      marks[checked(id)] = hasFailed;
    }
    return new Devices(nodes, speeds, marks);
  }

  /** {@return the number of ids, failed devices included} */
  public int count() {
    return nodes.length;
  }

  /** {@return the number of live devices} */
  public int ranks() {
    return live.length;
  }

  /** {@return the number of nodes, failed ones included} */
  public int nodes() {
    return (int) Arrays.stream(nodes).distinct().count();
  }

  /** {@return the ids of the failed devices, in order} */
  public List<Integer> failed() {
    return IntStream.range(0, count()).filter(id -> failed[id]).boxed().toList();
  }

  /**
   * {@return the id of a live device}
   *
   * @param rank its rank
   */
  public int idOf(int rank) {
    return live[inRange("the rank", rank, 0, live.length - 1)];
  }

  /**
   * {@return a device's rank, or -1 if it has failed or there is no such device}
   *
   * @param id its id
   */
  public int rankOf(int id) {
    return Math.max(-1, Arrays.binarySearch(live, id));
  }

  /**
   * {@return a device's node}
   *
   * @param id its id
   */
  public int nodeOf(int id) {
    return nodes[checked(id)];
  }

  /**
   * {@return a device's speed}
   *
   * @param id its id
   */
  public double speedOf(int id) {
    return speeds[checked(id)];
  }

  /**
   * {@return the ids on a node, failed ones included}
   *
   * @param node its number
   */
  public int[] idsOn(int node) {
    int[] ids = IntStream.range(0, count()).filter(id -> nodes[id] == node).toArray();
    require(ids.length > 0, "there is no node %d among the %d, which count from 0", node, nodes());
    return ids;
  }

  int[] nodesByRank() {
    return Arrays.stream(live).map(id -> nodes[id]).toArray();
  }

  /** Over their mean, so that equal devices have exactly 1 whatever the unit. */
  double[] speedsByRank() {
    double fastest = Arrays.stream(live).mapToDouble(id -> speeds[id]).max().orElseThrow();
    double[] relative = Arrays.stream(live).mapToDouble(id -> speeds[id] / fastest).toArray();
    double mean = Arrays.stream(relative).average().orElseThrow();
    return Arrays.stream(relative).map(speed -> speed / mean).toArray();
  }

  private int checked(int id) {
    require(
        id >= 0 && id < count(), "there is no device %d; ids run from 0 to %d", id, count() - 1);
    return id;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Devices devices
        && Arrays.equals(nodes, devices.nodes)
        && Arrays.equals(speeds, devices.speeds)
        && Arrays.equals(live, devices.live);
  }

  @Override
  public int hashCode() {
    return Arrays.deepHashCode(new Object[] {nodes, speeds, live});
  }

  @Override
  public String toString() {
    return count() + " devices on " + nodes() + " nodes, of which have failed " + failed();
  }
}
