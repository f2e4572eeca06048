package io.moegating.cluster.schedule;

import io.moegating.cluster.fabric.Collective;
import io.moegating.cluster.fabric.Topology;
import io.moegating.cluster.fabric.Traffic;
import io.moegating.cluster.schedule.Problem.Queues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Small problems with every kind of node, links that go one way, and uneven traffic. */
final class RandomProblems {
  private RandomProblems() {}

  static Problem of(long seed, int mostDevices) {
    Random random = new Random(new Random(seed).nextLong());
    Topology topology = topology(random, random.nextInt(2, mostDevices + 1));
    long bytes = random.nextBoolean() ? 240_000 : 1_000_000_000;
    int kind = random.nextInt(Collective.values().length + 1);
    Problem problem =
        kind < Collective.values().length
            ? Problem.of(topology, Collective.values()[kind], bytes)
            : Problem.of(topology, traffic(random, topology.devices(), bytes));
    return problem.withQueues(Queues.values()[random.nextInt(Queues.values().length)]);
  }

  /** A ring through all nodes in some order, and a third of the other links. */
  private static Topology topology(Random random, int devices) {
    Topology.Builder builder = Topology.builder("random", devices);
    int nodes = devices + random.nextInt(3);
    for (int node = devices; node < nodes; node++) {
      if (random.nextInt(4) == 0) {
        builder.addRelay("relay" + node);
      } else {
        builder.addSwitch("switch" + node, random.nextBoolean());
      }
    }
    List<Integer> ring = new ArrayList<>(IntStream.range(0, nodes).boxed().toList());
    Collections.shuffle(ring, random);
    for (int from = 0; from < nodes; from++) {
      for (int step = 1; step < nodes; step++) {
        if (step == 1 || random.nextInt(3) == 0) {
          int to = ring.get((from + step) % nodes);
          builder.link(ring.get(from), to, 1e10 * random.nextInt(1, 8), 1e-7 * random.nextInt(12));
        }
      }
    }
    return builder.build();
  }

  private static Traffic traffic(Random random, int devices, long bytes) {
    double[][] matrix = new double[devices][];
    Arrays.setAll(
        matrix, from -> random.ints(devices, 0, 6).mapToDouble(n -> n * 0.1 * bytes).toArray());
    matrix[0][1] += 1000;
    return Traffic.of(matrix);
  }
}
