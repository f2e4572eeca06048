package io.moegating.cluster.fabric;

import java.util.Collection;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The mean bytes on each cable and, where flows are hashed, their variance.
 *
 * <p>Flows to one receiver are pushed along its routes as a fluid, so the work does not grow with
 * their number. A flow of b bytes that takes a cable with probability q adds b b q (1 - q) to its
 * variance. What one split gains and loses must also reach the later cables, and cancel where the
 * paths meet again. So each split adds noise with that covariance, which is pushed along too.
 */
final class Loads implements Sweep.Visitor {
  /** One would do for the means, and more steady the variances. */
  private static final int SAMPLED_RECEIVERS = 32;

  final double[] mean;
  final double[] variance;
  long flows;
  double bytes;

  /** The cables that all flows cross together, on average. */
  double crossings;

  /** The latency of the slowest path in use. */
  double latency;

  private final Cables cables;
  private final Hashing hashing;
  private final double[] arrived;
  private final double[] squares;
  private final double[] noise;
  private final double[] delay;
  private final double[] hops;
  private final double[] signs;

  private Loads(Cables cables, Hashing hashing) {
    this.cables = cables;
    this.hashing = hashing;
    mean = new double[cables.count];
    variance = new double[cables.count];
    arrived = new double[cables.nodes];
    squares = new double[cables.nodes];
    noise = new double[cables.nodes];
    delay = new double[cables.nodes];
    hops = new double[cables.nodes];
    signs = new double[cables.count];
  }

  static Loads of(Cables cables, Traffic traffic, Hashing hashing) {
    List<Loads> parts = Sweep.inParts(cables, traffic, () -> new Loads(cables, hashing));
    Loads sum = parts.get(0);
    parts.subList(1, parts.size()).forEach(sum::add);
    return sum;
  }

  /**
   * For a torus and traffic that look the same from every chip. All cables that point the same way
   * then carry the same load, which a few receivers are enough to find.
   */
  static Loads bySymmetry(Cables cables, Torus torus, Traffic traffic, Hashing hashing) {
    int step = Math.max(1, traffic.devices() / SAMPLED_RECEIVERS);
    Loads loads = Sweep.every(step, cables, traffic, new Loads(cables, hashing));
    int sampled = (traffic.devices() + step - 1) / step;
    double scale = (double) traffic.devices() / sampled;
    Collection<List<Integer>> directions =
        IntStream.range(0, cables.count)
            .boxed()
            .collect(
                Collectors.groupingBy(
                    cable -> torus.direction(cables.topology.links().get(cables.link[cable]))))
            .values();
    for (List<Integer> alike : directions) {
      for (double[] values : List.of(loads.mean, loads.variance)) {
        double each =
            scale * alike.stream().mapToDouble(cable -> values[cable]).sum() / alike.size();
        alike.forEach(cable -> values[cable] = each);
      }
    }
    loads.flows = loads.flows / sampled * traffic.devices();
    loads.bytes *= scale;
    loads.crossings *= scale;
    return loads;
  }

  private void add(Loads part) {
    for (int cable = 0; cable < mean.length; cable++) {
      mean[cable] += part.mean[cable];
      variance[cable] += part.variance[cable];
    }
    flows += part.flows;
    bytes += part.bytes;
    crossings += part.crossings;
    latency = Math.max(latency, part.latency);
  }

  @Override
  public void visit(int receiver, double[] sent, Routes routes) {
    start(receiver, sent, routes);
    SplittableRandom random = hashing.randomFor(receiver);
    for (int position = routes.reached - 1; position > 0; position--) {
      int node = routes.order[position];
      if (arrived[node] == 0) {
        continue;
      }
      if (hashing.isOn()) {
        hash(node, routes, random);
      } else {
        spread(node, routes);
      }
    }
  }

  /** Measures each node's path, and gives it what it sends itself. */
  private void start(int receiver, double[] sent, Routes routes) {
    delay[receiver] = 0;
    hops[receiver] = 0;
    for (int position = 1; position < routes.reached; position++) {
      int node = routes.order[position];
      double slowest = 0;
      for (int choice = routes.firstChoice[node]; choice < routes.endChoice[node]; choice++) {
        int cable = routes.choices[choice];
        double through = delay[cables.to[cable]] + cables.latency[cable];
        slowest = through > slowest ? through : slowest;
      }
      delay[node] = slowest;
      hops[node] = hops[cables.to[routes.choices[routes.firstChoice[node]]]] + 1;
      double own = node < sent.length ? sent[node] : 0;
      arrived[node] = own;
      squares[node] = own * own / hashing.queuePairs();
      noise[node] = 0;
      if (own > 0) {
        flows++;
        bytes += own;
        crossings += hops[node];
        latency = slowest > latency ? slowest : latency;
      }
    }
  }

  /** Each cable takes a share in proportion to its rate. */
  private void spread(int node, Routes routes) {
    double totalRate = 0;
    for (int choice = routes.firstChoice[node]; choice < routes.endChoice[node]; choice++) {
      totalRate += cables.rate[routes.choices[choice]];
    }
    double perRate = arrived[node] / totalRate;
    for (int choice = routes.firstChoice[node]; choice < routes.endChoice[node]; choice++) {
      int cable = routes.choices[choice];
      double share = perRate * cables.rate[cable];
      mean[cable] += share;
      arrived[cables.to[cable]] += share;
    }
  }

  /** A hash knows nothing of rates: each cable is as likely as the next. */
  private void hash(int node, Routes routes, SplittableRandom random) {
    int first = routes.firstChoice[node];
    int count = routes.endChoice[node] - first;
    double chance = 1.0 / count;
    double shareOfMean = arrived[node] * chance;
    double shareOfSquares = squares[node] * chance;
    double shareOfNoise = noise[node] * chance;
    double added = shareOfNoise * shareOfNoise + shareOfSquares * (1 - chance);
    double meanSign = drawSigns(count, random) * chance;
    double scale = Math.sqrt(shareOfSquares);
    for (int choice = 0; choice < count; choice++) {
      int cable = routes.choices[first + choice];
      int next = cables.to[cable];
      mean[cable] += shareOfMean;
      variance[cable] += added;
      arrived[next] += shareOfMean;
      squares[next] += shareOfSquares;
      noise[next] += shareOfNoise + scale * (signs[choice] - meanSign);
    }
  }

  /** Fills {@link #signs} with 1 or -1, and returns their sum. */
  private double drawSigns(int count, SplittableRandom random) {
    long bits = 0;
    int sum = 0;
    for (int choice = 0; choice < count; choice++) {
      bits = choice % Long.SIZE == 0 ? random.nextLong() : bits >>> 1;
      int sign = 2 * (int) (bits & 1) - 1;
      signs[choice] = sign;
      sum += sign;
    }
    return sum;
  }
}
