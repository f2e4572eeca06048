package io.moegating.analysis.routes;

import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.Tensor;
import io.moegating.formats.internal.routing.IdReader;
import io.moegating.formats.internal.routing.Layer;
import io.moegating.formats.internal.routing.LogitReader;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One of the two routings: ids that are read, or logits that are routed here. It holds a batch, and
 * one of its tokens in the order of the experts.
 */
public final class Side implements AutoCloseable {
  final Source source;
  final @Nullable SideLogits logits;

  private final IdReader reader;
  private final @Nullable Gate gate;
  private final LogitReader logitReader = new LogitReader();
  private final int[] routedIds;
  private final float[] routedWeights;

  /** An expert in the upper half, and its place in the batch in the lower. */
  private final long[] sorted = new long[Tensor.MAX_COLUMNS];

  private int[] ids = {};
  private double[] weights;
  private boolean hasWeights;
  private int k;
  private int count;

  /** {@code logits} are those that a side of ids was chosen from, if they are known. */
  public Side(Source source, @Nullable Source logits, int experts) throws FileException {
    this.source = source;
    GateSpec spec = source.spec();
    Source own = spec == null ? logits : source;
    this.logits = own == null ? null : new SideLogits(own, source);
    reader = new IdReader(Batches.MAX_VALUES, experts);
    int routed = spec == null ? 0 : Batches.MAX_VALUES;
    routedIds = new int[routed];
    routedWeights = new float[routed];
    weights = new double[routed];
    gate = spec == null ? null : MoeGatingTopK.open(spec);
  }

  public Source source() {
    return source;
  }

  public boolean isRoutedHere() {
    return gate != null;
  }

  boolean hasWeights(Layer layer) {
    return isRoutedHere() || layer.weights() != null;
  }

  /** How many tokens of a layer fit in a batch. */
  int batchTokens(Layer layer) {
    return Batches.MAX_VALUES
        / Math.max(layer.columns(), logits == null ? 1 : logits.spec.experts());
  }

  void read(Layer layer, long first, int tokens) throws FileException {
    hasWeights = hasWeights(layer);
    if (gate == null) {
      k = layer.columns();
      ids = reader.ids(layer, first, tokens);
      weights = reader.weights(layer, first, tokens);
      return;
    }
    k = gate.spec().k();
    ids = routedIds;
    gate.route(
        logitReader.read(layer, first, tokens),
        source.biasOf(layer),
        Routing.of(routedIds, routedWeights, k));
    for (int at = 0; at < tokens * k; at++) {
      weights[at] = routedWeights[at];
    }
  }

  void sort(int token) {
    count = 0;
    for (int at = token * k; at < (token + 1) * k; at++) {
      if (ids[at] != IdReader.PADDING) {
        sorted[count++] = ((long) ids[at] << Integer.SIZE) | at;
      }
    }
    Arrays.sort(sorted, 0, count);
  }

  boolean isPadding(int token) {
    for (int at = token * k; at < (token + 1) * k; at++) {
      if (ids[at] != IdReader.PADDING) {
        return false;
      }
    }
    return true;
  }

  /** How many experts the sorted token has. */
  int count() {
    return count;
  }

  /** The same for the same experts, and 0 for padding. */
  long signature() {
    long signature = 0;
    for (int rank = 0; rank < count; rank++) {
      signature = signature * 65_599 + expert(rank) + 1;
    }
    return signature;
  }

  boolean hasExpertsOf(Side other) {
    for (int rank = 0; rank < Math.min(count, other.count); rank++) {
      if (expert(rank) != other.expert(rank)) {
        return false;
      }
    }
    return count == other.count;
  }

  /** The largest over the token's experts; infinite where only one side is NaN or infinite. */
  double weightGapTo(Side other) {
    double largest = 0;
    for (int rank = 0; rank < count; rank++) {
      double x = weight(rank);
      double y = other.weight(rank);
      if (Double.compare(x, y) != 0) {
        double gap = Math.abs(x - y) / Math.max(1, Math.max(Math.abs(x), Math.abs(y)));
        largest = Math.max(largest, Double.isNaN(gap) ? Double.POSITIVE_INFINITY : gap);
      }
    }
    return largest;
  }

  private int expert(int rank) {
    return (int) (sorted[rank] >> Integer.SIZE);
  }

  private double weight(int rank) {
    return weights[(int) sorted[rank]];
  }

  Choices choices(int token) {
    return Choices.of(ids, hasWeights ? weights : null, token, k);
  }

  @Override
  public void close() {
    if (gate != null) {
      gate.close();
    }
    if (logits != null) {
      logits.close();
    }
  }
}
