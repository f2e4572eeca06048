import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.LogitType;
import io.moegating.Logits;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.dispatch.DispatchOrder;
import io.moegating.dispatch.HiddenStates;
import io.moegating.dispatch.LiveTokens;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Routing and dispatch in an engine's MemorySegments. It needs JDK 22 or later. */
public final class Segments {
  static final int TOKENS = 2;
  static final int EXPERTS = 4;
  static final int K = 2;
  static final int WIDTH = 1;

  static ByteBuffer bytes(MemorySegment segment) {
    return segment.asByteBuffer().order(ByteOrder.nativeOrder());
  }

  public static void main(String[] args) {
    try (Arena arena = Arena.ofConfined();
        Gate gate = MoeGatingTopK.open(GateSpec.of(EXPERTS, K))) {
      MemorySegment logitMemory = arena.allocateFrom(JAVA_FLOAT, 0, 3, 3, 1, 7, 0, 0, 7);
      MemorySegment idMemory = arena.allocate(JAVA_INT, TOKENS * K);
      MemorySegment weightMemory = arena.allocate(JAVA_FLOAT, TOKENS * K);
      MemorySegment hiddenMemory = arena.allocateFrom(JAVA_FLOAT, 10, 20);
      MemorySegment groupedMemory = arena.allocate(JAVA_FLOAT, TOKENS * K * WIDTH);

      Logits logits = Logits.of(bytes(logitMemory), LogitType.FLOAT32, TOKENS, EXPERTS);
      Routing routing =
          Routing.of(bytes(idMemory).asIntBuffer(), bytes(weightMemory).asFloatBuffer(), K);
      HiddenStates hidden = HiddenStates.of(bytes(hiddenMemory), LogitType.FLOAT32, WIDTH);

      gate.route(logits, routing);
      DispatchOrder order = DispatchOrder.allocate(EXPERTS, TOKENS, K, 1);
      order.build(routing, LiveTokens.of(TOKENS));
      order.gather(hidden, HiddenStates.of(bytes(groupedMemory), LogitType.FLOAT32, WIDTH));

      System.out.println("ids: " + Arrays.toString(idMemory.toArray(JAVA_INT)));
      System.out.println("weights: " + Arrays.toString(weightMemory.toArray(JAVA_FLOAT)));
      System.out.println("grouped: " + Arrays.toString(groupedMemory.toArray(JAVA_FLOAT)));
    }
  }
}
