package io.moegating.cluster.schedule.internal.search;

import io.moegating.cluster.schedule.internal.model.Network;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Finds good rings through all devices, each avoiding the links of those before it. */
final class Rings {
  private static final int MOST_TRIES = 100;
  private static final int STEPS_PER_RING = 50_000;

  /** {@code after[device]} is its successor. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Ring(int[] after, long[] uses, double slowest, double length) {}

  private final Network network;
  private final Paths paths;
  private final SplittableRandom random = new SplittableRandom(0);
  private long[] uses;

  private Rings(Network network, Paths paths) {
    this.network = network;
    this.paths = paths;
    uses = new long[network.links()];
  }

  /** For each ring, the successor of each device. */
  static List<int[]> find(Network network, Paths paths, int count) {
    Rings rings = new Rings(network, paths);
    return Stream.generate(rings::next).limit(count).toList();
  }

  private int[] next() {
    int devices = network.devices();
    int tries = Math.max(1, Math.min(MOST_TRIES, STEPS_PER_RING / (devices * devices)));
    List<Ring> candidates = new ArrayList<>();
    for (int i = 0; i < tries; i++) {
      candidates.add(nearestNeighbours(i % devices, (double) i / tries));
    }
    Ring best =
        candidates.stream()
            .min(Comparator.comparingDouble(Ring::slowest).thenComparingDouble(Ring::length))
            .orElseThrow();
    uses = best.uses();
    return best.after();
  }

  private Ring nearestNeighbours(int first, double noise) {
    int[] after = new int[network.devices()];
    boolean[] visited = new boolean[after.length];
    long[] used = uses.clone();
    double length = 0;
    int device = first;
    do {
      visited[device] = true;
      after[device] = nearest(device, visited, noise, first);
      for (int link : paths.between(device, after[device], other -> used[other])) {
        used[link]++;
      }
      length += paths.distance(device, after[device]);
      device = after[device];
    } while (device != first);
    double slowest = 0;
    for (int link = 0; link < used.length; link++) {
      slowest = Math.max(slowest, (double) used[link] * network.link(link).picosPerByte());
    }
    return new Ring(after, used, slowest, length);
  }

  private int nearest(int device, boolean[] visited, double noise, int otherwise) {
    int nearest = otherwise;
    double least = Double.POSITIVE_INFINITY;
    for (int other = 0; other < visited.length; other++) {
      if (!visited[other]) {
        long sharing = 1 + uses[paths.next(device, other, link -> uses[link])];
        double cost =
            paths.distance(device, other) * (double) sharing * (1 + noise * random.nextDouble());
        if (cost < least) {
          least = cost;
          nearest = other;
        }
      }
    }
    return nearest;
  }
}
