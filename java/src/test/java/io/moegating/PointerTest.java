package io.moegating;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.Pointer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class PointerTest {
  @BeforeEach
  void needsNativeCode() {
    assumeTrue(Backend.CPU.status().available());
  }

  @ParameterizedTest
  @EnumSource(names = {"REFERENCE", "CPU"})
  void rowsMayLieBeyondFourGibibytes(Backend backend) {
    long offset = (1L << 28) - 2; // The first row straddles 1 GiB.
    long stride = 1L << 30;
    // Only the pages that are touched take memory.
    Pointer memory = Pointer.malloc((offset + stride + 4) * Float.BYTES);
    assumeTrue(memory != null, "no address space");
    try (Gate gate = MoeGatingTopK.open(GateSpec.of(4, 2), backend)) {
      FloatPointer floats = new FloatPointer(memory).capacity(offset + stride + 4);
      floats.position(offset).put(0, 1, 3, 2).position(offset + stride).put(9, 1, 2, 7).position(0);
      Routing out = Routing.allocate(2, 2);
      gate.route(Logits.of(floats, LogitType.FLOAT32, 2, 4).strided(offset, stride), out);
      assertArrayEquals(new int[] {2, 3}, out.experts(0));
      assertArrayEquals(new int[] {0, 3}, out.experts(1));
    } finally {
      Pointer.free(memory);
    }
  }

  @Test
  void freedMemoryIsRefused() {
    FloatPointer floats = new FloatPointer(4L);
    Logits logits = Logits.of(floats, LogitType.FLOAT32, 1, 4);
    floats.close();
    try (Gate gate = MoeGatingTopK.open(GateSpec.of(4, 2))) {
      assertThrows(IllegalStateException.class, () -> gate.route(logits, Routing.allocate(1, 2)));
    }
  }

  /** As if another thread moved it to its limit, at each moment in turn. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void aPointerThatMovesWhileItIsViewedIsNotOverrun(int readsBeforeTheMove) {
    try (Gate gate = MoeGatingTopK.open(GateSpec.of(2, 1), Backend.CPU);
        FloatPointer memory = new FloatPointer(1, 0, 0, 1)) {
      FloatPointer firstHalf =
          new FloatPointer(memory) {
            private int reads;

            @Override
            public long position() {
              return reads++ < readsBeforeTheMove ? 0 : limit();
            }
          }.limit(2);
      Routing out = Routing.allocate(1, 1);
      gate.route(Logits.of(firstHalf, LogitType.FLOAT32, 1, 2), out);
      assertArrayEquals(new int[] {0}, out.experts(0));
    }
  }

  @Test
  void aPointerOfUnknownSizeIsRefused() {
    Pointer memory = Pointer.malloc(16);
    assertThrows(IllegalArgumentException.class, () -> Logits.of(memory, LogitType.FLOAT32, 1, 4));
    Pointer.free(memory);
  }
}
