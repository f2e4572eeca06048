package io.moegating.golden;

import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.tiling.Hardware;
import org.junit.jupiter.api.BeforeEach;

/** The suite on an emulated chip with the often-quoted 32 cores and 512 KiB. */
class AscendNominalTest extends AscendSuite {
  @BeforeEach
  void startEmulator() {
    AscendEmulator.start();
  }

  @Override
  Gate open(GateSpec spec) {
    return AscendEmulator.openAs(Hardware.named("ascend-910b-nominal"), spec);
  }

  @Override
  int batchesPerProperty() {
    return 100;
  }
}
