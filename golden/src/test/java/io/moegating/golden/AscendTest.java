package io.moegating.golden;

import io.moegating.Backend;
import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.MoeGatingTopK;
import org.junit.jupiter.api.BeforeEach;

/** The suite through the public API, on an emulated 910B2. */
class AscendTest extends AscendSuite {
  @BeforeEach
  void startEmulator() {
    AscendEmulator.start();
  }

  @Override
  Gate open(GateSpec spec) {
    return MoeGatingTopK.open(spec, Backend.ASCEND);
  }

  @Override
  int batchesPerProperty() {
    return 200;
  }
}
