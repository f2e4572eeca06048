package io.moegating.internal;

import io.moegating.Logits;
import io.moegating.Routing;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Lets the module's other packages reach the memory behind a view, without making it public. The
 * JIT turns a constant handle into a plain read of the field.
 */
public final class Views {
  private static final VarHandle ROWS = field(Logits.class, "rows", LogitRows.class);
  private static final VarHandle RESULTS = field(Routing.class, "results", Results.class);
  private static final VarHandle SCORED_EXPERTS = field(Routing.class, "scoredExperts", int.class);

  private Views() {}

  public static LogitRows rows(Logits logits) {
    return (LogitRows) ROWS.get(logits);
  }

  public static Results results(Routing routing) {
    return (Results) RESULTS.get(routing);
  }

  public static int scoredExperts(Routing routing) {
    return (int) SCORED_EXPERTS.get(routing);
  }

  private static VarHandle field(Class<?> view, String name, Class<?> type) {
    try {
      return MethodHandles.privateLookupIn(view, MethodHandles.lookup())
          .findVarHandle(view, name, type);
    } catch (ReflectiveOperationException renamed) {
      throw new LinkageError(view.getName() + " has no field " + name, renamed);
    }
  }
}
