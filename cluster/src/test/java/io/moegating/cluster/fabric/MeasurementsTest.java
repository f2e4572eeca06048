package io.moegating.cluster.fabric;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;

/**
 * The flow model against published decode all-to-alls on H800s: 128 tokens a GPU, top-8, and one
 * 400G NIC each. Times are microseconds on 16, 32, 64 and more GPUs.
 */
class MeasurementsTest {
  private static final int DISPATCH_BYTES = 7408;
  private static final int COMBINE_BYTES = 14_336;

  private record Point(int gpus, int tokenBytes, double seconds) {
    Cost cost() {
      Topology rails = Topology.parse("rail:servers=" + gpus / 8 + ",island-rate=200GB/s");
      return FlowModel.of(rails).cost(Traffic.uniform(gpus, 128.0 * 8 * tokenBytes / gpus));
    }
  }

  private static List<Point> deepEp() {
    List<Point> points = new ArrayList<>();
    add(points, DISPATCH_BYTES, 118, 155, 173, 192, 194);
    add(points, COMBINE_BYTES, 195, 273, 314, 369, 360);
    return points;
  }

  /** DeepEP as Perplexity timed it, and Perplexity's own kernels. */
  private static List<Point> perplexity() {
    List<Point> points = new ArrayList<>();
    add(points, DISPATCH_BYTES, 123.9, 159.1, 177.9);
    add(points, COMBINE_BYTES, 203.0, 285.0, 325.0);
    add(points, DISPATCH_BYTES, 110.2, 153.9, 187.5);
    add(points, COMBINE_BYTES, 185.5, 266.3, 309.1);
    return points;
  }

  private static void add(List<Point> points, int tokenBytes, double... microseconds) {
    for (int index = 0; index < microseconds.length; index++) {
      points.add(new Point(16 << index, tokenBytes, microseconds[index] * 1e-6));
    }
  }

  /** A point's wire time at line rate, and its measured time less the links' latency. */
  private record Pair(double x, double y, double weight) {}

  @Test
  void theTwoConstantsMinimiseTheSquaredRelativeErrorsOnDeepEpAlone() {
    List<Pair> pairs = new ArrayList<>();
    for (Point point : deepEp()) {
      Cost cost = point.cost();
      double weight = 1 / (point.seconds * point.seconds);
      pairs.add(new Pair(cost.lineRateSeconds(), point.seconds - cost.latencySeconds(), weight));
    }
    double x = mean(pairs, Pair::x);
    double y = mean(pairs, Pair::y);
    double slope =
        mean(pairs, pair -> (pair.x - x) * (pair.y - y))
            / mean(pairs, pair -> (pair.x - x) * (pair.x - x));
    assertEquals(FlowModel.DEFAULT_EFFICIENCY, 1 / slope, 0.0005);
    assertEquals(FlowModel.DEFAULT_OVERHEAD_SECONDS, y - slope * x, 0.05e-6);
  }

  private static double mean(List<Pair> pairs, ToDoubleFunction<Pair> value) {
    return pairs.stream().mapToDouble(pair -> pair.weight * value.applyAsDouble(pair)).sum()
        / pairs.stream().mapToDouble(Pair::weight).sum();
  }

  @Test
  void allTwentyTwoAreWithinTenPercent() {
    List<Point> points = deepEp();
    points.addAll(perplexity());
    assertEquals(22, points.size());
    for (Point point : points) {
      assertEquals(point.seconds, point.cost().seconds(), 0.1 * point.seconds, point.toString());
    }
  }
}
