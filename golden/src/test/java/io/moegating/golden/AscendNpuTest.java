package io.moegating.golden;

import io.moegating.Backend;
import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.MoeGatingTopK;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The suite on real hardware. Once asked for, it fails if there is none. */
@EnabledIfSystemProperty(
    named = "moe.npu",
    matches = "true",
    disabledReason = "it needs an NPU; bench/npu-check runs it")
class AscendNpuTest extends AscendSuite {
  @Override
  Gate open(GateSpec spec) {
    return MoeGatingTopK.open(spec, Backend.ASCEND);
  }
}
