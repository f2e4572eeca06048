package io.moegating.golden;

import io.moegating.Backend;
import io.moegating.Gate;
import io.moegating.GateOptions;
import io.moegating.GateSpec;
import io.moegating.InstructionSet;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.TestGates;
import io.moegating.golden.RandomBatches.Row;
import io.moegating.internal.cpu.CpuEngine;
import io.moegating.internal.cpu.CpuLibrary;
import io.moegating.tiling.Strategy;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The plan and the thread count never change a bit. */
class CpuStrategiesTest {
  @BeforeEach
  void needsTheKernel() {
    CpuTest.assumeKernel();
  }

  @ParameterizedTest
  @EnumSource
  void everyCutOnUpToTwentyThreadsGivesTheReferenceBits(Strategy strategy) {
    BackendSuite.forSeeds(
        120,
        batches -> {
          CutBatch given = CutBatch.next(batches, strategy);
          Batch batch = given.batch();
          Routing expected = batch.routeOnReference(given.withScores());
          for (InstructionSet set : CpuLibrary.supported()) {
            CpuEngine engine = new CpuEngine(batch.spec, set, given.hardware(), given.cut());
            try (Gate gate = TestGates.of(batch.spec, engine)) {
              Routing actual = batch.routeOn(gate, given.withScores());
              SameBits.assertSame(batch, expected, actual, given.withScores());
            }
          }
        });
  }

  @Test
  void batchesOfManyPiecesGiveTheReferenceBitsInEveryKindOfMemory() {
    BackendSuite.forSeeds(
        12,
        batches -> {
          GateSpec spec = batches.spec();
          Batch batch =
              batches.batch(spec, 700_000 / (spec.experts() + 4 * spec.k()), Row.values());
          Routing expected = batch.routeOnReference(false);
          for (Placement.Kind kind : Placement.Kind.values()) {
            int threads = 1 + batches.random().nextInt(4);
            Placement placed = new Placement(batch, kind, false, batches.random());
            try (Gate gate =
                MoeGatingTopK.open(spec, GateOptions.on(Backend.CPU).withThreads(threads))) {
              gate.route(placed.logits, batch.bias, placed.out);
            }
            SameBits.assertSame(batch, expected, placed.out, false);
            placed.assertNothingElseChanged();
          }
        });
  }
}
