package io.moegating.analysis.routes;

/** One of the two sides of a comparison. */
enum Which {
  A,
  B;

  <T> T of(T ofA, T ofB) {
    return this == A ? ofA : ofB;
  }

  Which other() {
    return of(B, A);
  }
}
