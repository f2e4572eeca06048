package io.moegating.spark;

import static io.moegating.spark.TraceColumns.LAYER;
import static io.moegating.spark.TraceColumns.LOGITS;

import io.moegating.Gate;
import io.moegating.Logits;
import io.moegating.Routing;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Routes one task's arranged rows, with a call of the gate for each layer in each batch. */
final class BatchRouter {
  /** Spark boxes every logit, so a batch takes about five times their size. */
  private static final int MAX_LOGITS = 1 << 18;

  private static final int MAX_ROWS = 1024;

  private final Gate gate;
  private final String backend;
  private final KnownLayers layers;
  private final boolean setsBadRowsAside;
  private final int experts;
  private final float[] values;
  private final Logits logits;
  private final Routing routing;
  private long rowsRead;

  BatchRouter(Gate gate, String backend, KnownLayers layers, boolean setsBadRowsAside) {
    this.gate = gate;
    this.backend = backend;
    this.layers = layers;
    this.setsBadRowsAside = setsBadRowsAside;
    experts = gate.spec().experts();
    int rows = Math.min(MAX_ROWS, MAX_LOGITS / experts);
    values = new float[rows * experts];
    logits = Logits.of(values, rows, experts);
    routing = Routing.allocate(rows, gate.spec().k());
  }

  /** Takes a batch of rows, and returns their results in the same order. */
  List<Row> routeNextBatch(Iterator<Row> arranged) {
    List<Row> batch = new ArrayList<>();
    Map<Integer, List<Integer>> placesByLayer = new HashMap<>();
    for (; batch.size() < logits.tokens() && arranged.hasNext(); rowsRead++) {
      Row row = arranged.next();
      String fault = faultOf(row);
      if (fault == null) {
        int layer = (int) row.getLong(LAYER);
        placesByLayer.computeIfAbsent(layer, unseen -> new ArrayList<>()).add(batch.size());
        batch.add(row);
      } else if (setsBadRowsAside) {
        batch.add(RoutedColumns.setAside(row, fault));
      } else {
        throw new BadRowException(row, rowsRead, fault, isOfAnotherLayer(row));
      }
    }
    placesByLayer.forEach((layer, places) -> routeInPlace(batch, places, layer));
    return batch;
  }

  private @Nullable String faultOf(Row row) {
    if (row.isNullAt(LAYER)) {
      return "its layer is null";
    }
    if (isOfAnotherLayer(row)) {
      return "its layer is " + row.getLong(LAYER) + ", not among " + layers;
    }
    if (row.isNullAt(LOGITS)) {
      return "its logits are null";
    }
    List<Float> rowLogits = row.getList(LOGITS);
    if (rowLogits.size() != experts) {
      return "it has " + rowLogits.size() + " logits, not " + experts;
    }
    for (int expert = 0; expert < experts; expert++) {
      if (rowLogits.get(expert) == null) {
        return "the logit of expert " + expert + " is null";
      }
    }
    return null;
  }

  private boolean isOfAnotherLayer(Row row) {
    return !row.isNullAt(LAYER) && !layers.has(row.getLong(LAYER));
  }

  private void routeInPlace(List<Row> batch, List<Integer> places, int layer) {
    for (int token = 0; token < places.size(); token++) {
      List<Float> rowLogits = batch.get(places.get(token)).getList(LOGITS);
      for (int expert = 0; expert < experts; expert++) {
        values[token * experts + expert] = rowLogits.get(expert);
      }
    }
    gate.route(logits, 0, places.size(), layers.biasOf(layer), routing);
    for (int token = 0; token < places.size(); token++) {
      int place = places.get(token);
      batch.set(
          place,
          RoutedColumns.routed(
              batch.get(place), layer, routing.experts(token), routing.weights(token), backend));
    }
  }
}
