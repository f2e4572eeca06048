package io.moegating.internal;

/**
 * Lets the module's other packages reach the memory behind a view, without making it public: the
 * view inherits private fields, which only the methods here can read.
 */
public final class Views {
  private Views() {}

  /** The superclass of {@link io.moegating.Routing} alone. */
  public abstract static class OfResults {
    private final Results results;
    private final int scoredExperts;

    protected OfResults(Results results, int scoredExperts) {
      this.results = results;
      this.scoredExperts = scoredExperts;
    }
  }

  /** The superclass of {@link io.moegating.Logits} alone. */
  public abstract static class OfRows {
    private final LogitRows rows;

    protected OfRows(LogitRows rows) {
      this.rows = rows;
    }
  }

  public static Results results(OfResults routing) {
    return routing.results;
  }

  public static int scoredExperts(OfResults routing) {
    return routing.scoredExperts;
  }

  public static LogitRows rows(OfRows logits) {
    return logits.rows;
  }
}
