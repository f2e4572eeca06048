package io.moegating.spark;

import io.moegating.Backend;
import io.moegating.Gate;
import io.moegating.MoeGatingTopK;
import java.util.Collections;
import java.util.Iterator;
import java.util.Locale;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.util.TaskCompletionListener;

/** What a task runs: it opens a gate, and passes its partition through a batch at a time. */
record RoutePartition(Rules rules, KnownLayers layers, Backend backend, boolean setsBadRowsAside)
    implements MapPartitionsFunction<Row, Row> {

  @Override
  public Iterator<Row> call(Iterator<Row> arranged) {
    Gate gate = MoeGatingTopK.open(rules.toSpec(), backend);
    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> gate.close());
    BatchRouter router = new BatchRouter(gate, describe(gate.backend()), layers, setsBadRowsAside);
    return new Iterator<>() {
      private Iterator<Row> batch = Collections.emptyIterator();

      @Override
      public boolean hasNext() {
        return batch.hasNext() || arranged.hasNext();
      }

      @Override
      public Row next() {
        if (!batch.hasNext()) {
          batch = router.routeNextBatch(arranged).iterator();
        }
        return batch.next();
      }
    };
  }

  private String describe(Backend used) {
    String text = used.name().toLowerCase(Locale.ROOT) + ", " + used.status().detail();
    boolean fellBack = backend == Backend.AUTO && used == Backend.REFERENCE;
    return fellBack ? text + ", because " + Backend.CPU.status().detail() : text;
  }
}
