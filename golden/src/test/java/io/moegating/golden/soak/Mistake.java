package io.moegating.golden.soak;

import static io.moegating.LogitType.FLOAT32;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.moegating.Logits;
import io.moegating.Routing;
import java.util.List;
import java.util.function.UnaryOperator;
import org.bytedeco.javacpp.FloatPointer;

/** A way to spoil a good call, and how the refusal of it starts. */
record Mistake(
    Class<? extends RuntimeException> refusal, String message, UnaryOperator<Call> spoil) {
  private static final int MAX = Integer.MAX_VALUE;

  static final Mistake FREED_POINTER =
      new Mistake(IllegalStateException.class, "a pointer was freed", Mistake::freedLogits);

  /** Those that need no pointer. */
  static final List<Mistake> OTHERS =
      List.of(
          illegal("firstToken is -1,", call -> call.withRows(-1, call.tokens())),
          illegal("firstToken is " + MAX, call -> call.withRows(MAX, MAX)),
          illegal("tokens is -1,", call -> call.withRows(0, -1)),
          illegal("tokens is " + MAX, call -> call.withRows(1, MAX)),
          illegal("tokens is", call -> call.withRows(call.firstToken() + 1, call.tokens())),
          illegal("the length of bias", call -> call.with(new float[call.experts() - 1])),
          illegal("bias[", call -> call.with(biasEndingIn(Float.NaN, call))),
          illegal("bias[", call -> call.with(biasEndingIn(Float.NEGATIVE_INFINITY, call))),
          illegal("the experts of logits", call -> call.with(zeros(call, call.experts() + 1))),
          illegal("the k of out", call -> call.with(Routing.allocate(1, call.out().k() + 1))),
          illegal(
              "the tokens that out holds",
              call -> call.with(Routing.allocate(call.tokens() - 1, call.out().k()))),
          illegal("the experts of scores", call -> withScores(call, call.experts() + 1, 0)),
          illegal("the length of scores", call -> withScores(call, call.experts(), 1)),
          illegal("offset is", call -> call.with(call.logits().strided(-1, call.experts()))),
          illegal("offset is", call -> call.with(call.logits().strided(Long.MAX_VALUE, MAX))),
          illegal("stride is", call -> call.with(call.logits().strided(0, Long.MIN_VALUE))),
          illegal("logits holds", call -> call.with(zeros(call, 2).strided(1, 2))),
          illegal(
              "logits holds",
              call -> call.with(Logits.of(new float[9], 5, 1).strided(0, 1L << 62))),
          illegal("logits holds", call -> call.with(Logits.of(new float[9], 1 << 16, 1 << 16))),
          illegal("logits, ids, weights and scores overlap", Mistake::scoresOverLogits),
          new Mistake(NullPointerException.class, "logits", call -> call.with((Logits) null)),
          new Mistake(NullPointerException.class, "out", call -> call.with((Routing) null)));

  private static Mistake illegal(String message, UnaryOperator<Call> spoil) {
    return new Mistake(IllegalArgumentException.class, message, spoil);
  }

  private static float[] biasEndingIn(float last, Call call) {
    float[] bias = new float[call.experts()];
    bias[bias.length - 1] = last;
    return bias;
  }

  private static Logits zeros(Call call, int experts) {
    int rows = call.logits().tokens();
    return Logits.of(new float[rows * experts], rows, experts);
  }

  private static Call withScores(Call call, int experts, int missing) {
    float[] scores = new float[call.out().tokens() * experts - missing];
    return call.with(call.out().withScores(scores, experts));
  }

  private static Call scoresOverLogits(Call call) {
    float[] both = new float[call.out().tokens() * call.experts()];
    return call.with(Logits.of(both, call.tokens(), call.experts()))
        .with(call.out().withScores(both, call.experts()))
        .withRows(0, call.tokens());
  }

  private static Call freedLogits(Call call) {
    int rows = call.logits().tokens();
    try (FloatPointer pointer = new FloatPointer((long) rows * call.experts())) {
      return call.with(Logits.of(pointer, FLOAT32, rows, call.experts()));
    }
  }

  /** Makes the mistake. Returns false if the gate's being closed was noticed first. */
  boolean isRefusedBy(SharedGate shared, Call good) {
    try {
      boolean wasTaken = shared.call(gate -> spoil.apply(good).routeOn(gate));
      assertFalse(wasTaken, () -> "a bad call was taken, in place of the refusal: " + message);
      return false;
    } catch (RuntimeException thrown) {
      boolean isClear = String.valueOf(thrown.getMessage()).startsWith(message);
      if (!refusal.isInstance(thrown) || !isClear) {
        throw new AssertionError("expected the refusal: " + message, thrown);
      }
      return true;
    }
  }
}
