package io.moegating.cluster.fabric;

import java.util.Random;

/** Small random topologies. */
final class Graphs {
  private Graphs() {}

  /** Connected, with devices and switches mixed, unequal rates and some one-way links. */
  static Topology random(Random random) {
    int devices = 2 + random.nextInt(5);
    int nodes = devices + random.nextInt(5);
    Topology.Builder builder = Topology.builder("random", devices);
    for (int node = devices; node < nodes; node++) {
      builder.addSwitch("switch" + node, false);
    }
    for (int node = 1; node < nodes; node++) {
      int parent = random.nextInt(node);
      builder.connect(node, parent, rate(random), 1e-6);
      for (int other = 0; other < node; other++) {
        int kind = other == parent ? -1 : random.nextInt(6);
        if (kind == 0) {
          builder.connect(node, other, rate(random), 1e-6);
        } else if (kind == 1) {
          builder.link(node, other, rate(random), 1e-6);
        }
      }
    }
    return builder.build();
  }

  private static double rate(Random random) {
    return 1e9 * (1 + random.nextInt(4));
  }
}
