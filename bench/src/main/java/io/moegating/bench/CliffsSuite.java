package io.moegating.bench;

import io.moegating.bench.Inputs.Rows;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** Looks for shapes and inputs on which the kernel is suddenly slow. */
final class CliffsSuite {
  private static final int BATCH = 4096;

  /**
   * The scaling cases all rotate through this many logits, 8 MB, so they share a level of cache.
   */
  private static final int SCALING_LOGITS = 1 << 21;

  private final Timings timings;

  CliffsSuite(Timings timings) {
    this.timings = timings;
  }

  static List<Case> cases() {
    List<Case> cases = new ArrayList<>();
    for (Router router : Router.HEADLINE) {
      for (Rows rows : Rows.values()) {
        cases.add(Case.of(router, BATCH).holding(rows));
      }
      Router.OTHER_MODELS.stream()
          .filter(model -> likeSized(model).equals(router))
          .forEach(model -> cases.add(Case.of(model, BATCH)));
      cases.addAll(
          List.of(scaling(router, 192), scaling(router, 1920), scaling(router.widened(), 192)));
    }
    return cases;
  }

  private static Case scaling(Router router, int tokens) {
    return Case.of(router, tokens).rotating(SCALING_LOGITS / router.spec().experts());
  }

  /** The headline router whose number of experts is nearest, as a ratio. */
  private static Router likeSized(Router model) {
    double experts = model.spec().experts();
    return Router.HEADLINE.stream()
        .min(Comparator.comparing(router -> Math.abs(Math.log(router.spec().experts() / experts))))
        .orElseThrow();
  }

  void print() {
    Table.startByRouter("Time over that for normal rows");
    for (Rows rows : Rows.values()) {
      Table.rowByRouter(
          rows.name().toLowerCase(Locale.ROOT),
          router -> ratio(Case.of(router, BATCH).holding(rows), Case.of(router, BATCH), 1));
    }

    Table.startByRouter("Time for ten times the work");
    Table.rowByRouter("tokens", router -> ratio(scaling(router, 1920), scaling(router, 192), 10));
    Table.rowByRouter(
        "experts", router -> ratio(scaling(router.widened(), 192), scaling(router, 192), 1));

    Table.start(
        "Other models",
        List.of(
            "Model", "Experts, k", "ns a token", "Like-sized", "Cost a logit", "Whole softmax"));
    for (Router model : Router.OTHER_MODELS) {
      Router like = likeSized(model);
      double widths = (double) like.spec().experts() / model.spec().experts();
      Table.row(
          List.of(
              model.name(),
              model.spec().experts() + ", " + model.spec().k(),
              Table.number(timings.nanos(Case.of(model, BATCH))),
              like.name(),
              ratio(Case.of(model, BATCH), Case.of(like, BATCH), widths),
              model.needsWholeSoftmax() ? "yes" : ""));
    }
  }

  private String ratio(Case above, Case below, double factor) {
    return Table.number(factor * timings.nanos(above) / timings.nanos(below));
  }
}
