package io.moegating.cluster.placement.internal;

import io.moegating.cluster.placement.ExpertLoad;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Adds up a recording as it is read. Even and odd steps are kept apart, to measure the noise. */
final class Steps {
  private final List<ExpertLoad> halves = new ArrayList<>();
  private long count;

  void add(double[][] counts) {
    ExpertLoad step = ExpertLoad.of(counts);
    ExpertLoad first = count == 0 ? step : halves.get(0);
    if (step.layers() != first.layers() || step.experts() != first.experts()) {
      throw new IllegalArgumentException(
          "step " + count + " has " + step + ", and the first has " + first);
    }
    int half = (int) (count++ % 2);
    if (half == halves.size()) {
      halves.add(step);
      return;
    }
    for (int layer = 0; layer < counts.length; layer++) {
      double[] row = counts[layer];
      double[] sofar = halves.get(half).counts(layer);
      Arrays.setAll(row, expert -> row[expert] + sofar[expert]);
    }
    halves.set(half, ExpertLoad.of(counts));
  }

  long count() {
    return count;
  }

  List<ExpertLoad> halves() {
    return halves;
  }

  ExpertLoad sum() {
    if (count == 0) {
      throw new IllegalArgumentException("it holds no counts");
    }
    return ExpertLoad.sum(halves);
  }
}
