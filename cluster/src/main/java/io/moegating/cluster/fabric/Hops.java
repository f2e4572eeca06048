package io.moegating.cluster.fabric;

import java.util.Arrays;
import java.util.BitSet;

/**
 * The lengths of the paths that flows take between devices.
 *
 * @param most the links on the longest: the diameter
 * @param mean the links on average over all ordered pairs, a device and itself included
 * @param mostSwitches the most switches on any
 * @param isConnected whether every device has a path to every other; if not, the figures are for
 *     the pairs that do
 * @param isSampled whether the topology is so large that only some receivers were tried
 */
public record Hops(
    int most, double mean, int mostSwitches, boolean isConnected, boolean isSampled) {
  /** Of receivers times cables. */
  private static final double MOST_WORK = 3e8;

  static Hops of(Topology topology) {
    Cables cables = new Cables(topology, new BitSet());
    int devices = topology.devices();
    Torus torus = topology.design().torus();
    boolean allLookAlike = torus != null && torus.wraps();
    int receivers =
        allLookAlike ? 1 : (int) Math.min(devices, MOST_WORK / (cables.count + cables.nodes));
    Tally tally = new Tally(cables);
    for (int index = 0; index < receivers; index++) {
      tally.add((int) ((long) index * devices / receivers));
    }
    return new Hops(
        tally.most,
        (double) tally.total / (double) tally.pairs,
        tally.mostSwitches,
        tally.pairs == (long) receivers * devices,
        !allLookAlike && receivers < devices);
  }

  private static final class Tally {
    private final Cables cables;
    private final Routes routes;
    private final double[] everyone;
    private final int[] links;
    private final int[] switches;
    private int most;
    private int mostSwitches;
    private long total;
    private long pairs;

    Tally(Cables cables) {
      this.cables = cables;
      routes = new Routes(cables);
      everyone = new double[cables.topology.devices()];
      Arrays.fill(everyone, 1);
      links = new int[cables.nodes];
      switches = new int[cables.nodes];
    }

    void add(int receiver) {
      routes.findTo(receiver, everyone, everyone.length);
      links[receiver] = 0;
      switches[receiver] = 0;
      pairs++;
      for (int position = 1; position < routes.reached; position++) {
        int node = routes.order[position];
        int next = cables.to[routes.choices[routes.firstChoice[node]]];
        boolean isDevice = node < everyone.length;
        boolean isSwitch = !isDevice && cables.topology.nodes().get(node).kind().isSwitch();
        links[node] = links[next] + 1;
        switches[node] = switches[next] + (isSwitch ? 1 : 0);
        if (isDevice) {
          most = Math.max(most, links[node]);
          mostSwitches = Math.max(mostSwitches, switches[node]);
          total += links[node];
          pairs++;
        }
      }
    }
  }
}
