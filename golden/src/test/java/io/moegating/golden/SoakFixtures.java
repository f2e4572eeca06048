package io.moegating.golden;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.moegating.Backend;
import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.LogitType;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.LongSupplier;

/** What the soak, in its own package, borrows from the suite: random batches and the emulators. */
public final class SoakFixtures {
  /** A batch and its right answer, as dense little-endian matrices. The bias may be null. */
  @SuppressWarnings("ArrayRecordComponent") // The gate takes an array, and no case is compared.
  public record Case(
      LogitType type,
      int tokens,
      ByteBuffer logits,
      float[] bias,
      ByteBuffer ids,
      ByteBuffer weights,
      ByteBuffer scores) {}

  private final RandomBatches batches;
  private final Backend backend;

  public SoakFixtures(long seed, Backend backend) {
    this.batches = new RandomBatches(seed);
    this.backend = backend;
  }

  public GateSpec spec() {
    return batches.spec();
  }

  /** Ascend has bits of its own, so its answer is that of a quiet call, held to float64. */
  public Case solvedCase(GateSpec spec, int tokens) {
    Batch batch = batches.batch(spec, tokens, RandomBatches.Row.values());
    ByteBuffer ids = words(tokens * spec.k());
    ByteBuffer weights = words(tokens * spec.k());
    ByteBuffer scores = words(tokens * spec.experts());
    Routing answer =
        Routing.of(ids.asIntBuffer(), weights.asFloatBuffer(), spec.k())
            .withScores(scores.asFloatBuffer(), spec.experts());
    boolean hasOwnBits = backend == Backend.ASCEND;
    try (Gate gate = MoeGatingTopK.open(spec, hasOwnBits ? backend : Backend.REFERENCE)) {
      gate.route(batch.logits(), batch.bias, answer);
    }
    for (int token = 0; hasOwnBits && token < tokens; token++) {
      Float64Oracle oracle = new Float64Oracle(batch, token);
      oracle.check(answer);
      oracle.checkScores(answer);
    }
    return new Case(batch.type, tokens, batch.bytes, batch.bias, ids, weights, scores);
  }

  private static ByteBuffer words(int count) {
    return ByteBuffer.allocate(count * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Starts the back end's emulator, if it needs one, and returns its count of live resources. */
  public static LongSupplier startEmulator(Backend backend) {
    switch (backend) {
      case CUDA -> {
        new StandInDriver().beforeEach(null);
        return () -> {
          assertEquals(0, StandInDriver.takeBrokenRules(), "broken rules of the driver");
          return StandInDriver.leaks();
        };
      }
      case ASCEND -> {
        AscendEmulator.start();
        return AscendEmulator::liveResources;
      }
      default -> {
        return () -> 0;
      }
    }
  }
}
