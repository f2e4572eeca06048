package io.moegating.golden;

import io.moegating.Backend;
import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.MoeGatingTopK;

class ReferenceTest extends BackendSuite {
  @Override
  Gate open(GateSpec spec) {
    return MoeGatingTopK.open(spec, Backend.REFERENCE);
  }
}
