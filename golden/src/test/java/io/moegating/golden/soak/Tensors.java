package io.moegating.golden.soak;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.moegating.GateSpec;
import io.moegating.LogitType;
import io.moegating.Logits;
import io.moegating.Routing;
import io.moegating.golden.SoakFixtures.Case;
import io.moegating.golden.soak.Tensor.Memory;
import io.moegating.golden.soak.Tensor.Values;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.ShortBuffer;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.ShortPointer;

/** Lays out one thread's calls in memory of random kinds, and checks every byte afterwards. */
final class Tensors {
  private final Tensor logits;
  private final Tensor ids;
  private final Tensor weights;
  private final Tensor scores;
  private final SplittableRandom random;
  private final boolean hasPointers;

  private GateSpec spec;
  private Case given;
  private int firstRow;
  private int tokens;
  private boolean wantsScores;

  Tensors(int largestBatch, SplittableRandom random, boolean hasPointers) {
    int room = largestBatch + 3 * Router.MOST_EXPERTS; // with a spare row and an offset
    logits = new Tensor("logits", room);
    ids = new Tensor("ids", room / 4);
    weights = new Tensor("weights", room / 4);
    scores = new Tensor("scores", room);
    this.random = random;
    this.hasPointers = hasPointers;
  }

  /** Makes a call of some of a case's rows. Its views may hold a row more than it routes. */
  Call prepare(GateSpec spec, Case given, int tokens) {
    this.spec = spec;
    this.given = given;
    this.tokens = tokens;
    firstRow = random.nextInt(given.tokens() - tokens + 1);
    wantsScores = random.nextInt(8) == 0;
    int skipped = random.nextInt(4) == 0 ? 1 : 0;
    int spare = random.nextInt(4) == 0 ? 1 : 0;
    float[] bias = given.bias() == null ? null : given.bias().clone();
    return new Call(placeLogits(skipped), skipped, tokens, bias, placeResults(tokens + spare));
  }

  private Logits placeLogits(int skipped) {
    int experts = spec.experts();
    int size = given.type().bytes();
    int rows = skipped + tokens;
    int offset = random.nextBoolean() ? 0 : random.nextInt(20);
    int stride = experts + (random.nextBoolean() ? 0 : random.nextInt(4 * spec.k()));
    int bytes = (offset + (rows - 1) * stride + experts) * size;
    logits.reset(given.type() == LogitType.FLOAT32 ? Values.FLOATS : Values.SHORTS, bytes, random);
    ByteBuffer image = logits.image();
    for (int token = 0; token < tokens; token++) {
      int at = (offset + (skipped + token) * stride) * size;
      image.put(at, given.logits(), (firstRow + token) * experts * size, experts * size);
    }
    Logits dense = view(logits.place(anyMemory(), random), rows);
    // With one row, no stride is too large.
    return dense.strided(offset, rows == 1 && random.nextBoolean() ? Long.MAX_VALUE : stride);
  }

  private Logits view(Buffer buffer, int rows) {
    if (suitsAPointer(buffer) && random.nextInt(3) == 0) {
      Pointer pointer = pointerTo(buffer);
      Logits view = Logits.of(pointer, given.type(), rows, spec.experts());
      pointer.position(0); // A view must not follow.
      return view;
    }
    Buffer passed = random.nextInt(16) == 0 ? readOnly(buffer) : buffer;
    Logits view = Logits.of(passed, given.type(), rows, spec.experts());
    passed.clear();
    return view;
  }

  private static Buffer readOnly(Buffer buffer) {
    return buffer instanceof FloatBuffer floats
        ? floats.asReadOnlyBuffer()
        : ((ShortBuffer) buffer).asReadOnlyBuffer();
  }

  private Routing placeResults(int rows) {
    int k = spec.k();
    ids.reset(Values.INTS, rows * k * Integer.BYTES, random);
    weights.reset(Values.FLOATS, rows * k * Float.BYTES, random);
    IntBuffer idBuffer = (IntBuffer) ids.place(anyMemory(), random);
    FloatBuffer weightBuffer = (FloatBuffer) weights.place(anyMemory(), random);
    Routing out =
        suitsAPointer(idBuffer) && suitsAPointer(weightBuffer) && random.nextBoolean()
            ? Routing.of(
                (IntPointer) pointerTo(idBuffer), (FloatPointer) pointerTo(weightBuffer), k)
            : Routing.of(idBuffer, weightBuffer, k);
    idBuffer.clear();
    weightBuffer.clear();
    if (!wantsScores) {
      return out;
    }
    scores.reset(Values.FLOATS, rows * spec.experts() * Float.BYTES, random);
    FloatBuffer scoreBuffer = (FloatBuffer) scores.place(anyMemory(), random);
    return suitsAPointer(scoreBuffer) && random.nextBoolean()
        ? out.withScores((FloatPointer) pointerTo(scoreBuffer), spec.experts())
        : out.withScores(scoreBuffer, spec.experts());
  }

  /** One tensor that native code cannot reach has the whole call copied, so those are rare. */
  private Memory anyMemory() {
    return switch (random.nextInt(16)) {
      case 0 -> Memory.HEAP_BYTES;
      case 1 -> Memory.BIG_ENDIAN_DIRECT;
      case 2, 3, 4, 5 -> Memory.FENCED;
      case 6, 7, 8, 9, 10 -> Memory.DIRECT;
      default -> Memory.ARRAY;
    };
  }

  private boolean suitsAPointer(Buffer buffer) {
    ByteOrder order;
    if (buffer instanceof FloatBuffer floats) {
      order = floats.order();
    } else {
      order = buffer instanceof IntBuffer ints ? ints.order() : ((ShortBuffer) buffer).order();
    }
    return hasPointers && buffer.isDirect() && order.equals(ByteOrder.nativeOrder());
  }

  /** The position is set afterwards, because JavaCPP misplaces a buffer that has one. */
  private static Pointer pointerTo(Buffer buffer) {
    Buffer whole = buffer.duplicate().clear();
    Pointer pointer;
    if (whole instanceof FloatBuffer floats) {
      pointer = new FloatPointer(floats);
    } else {
      pointer =
          whole instanceof IntBuffer ints
              ? new IntPointer(ints)
              : new ShortPointer((ShortBuffer) whole);
    }
    return pointer.position(buffer.position()).limit(buffer.limit());
  }

  /** From now on the results should be the case's answer. Until then they should be untouched. */
  void expectTheAnswer() {
    expect(ids, given.ids(), spec.k());
    expect(weights, given.weights(), spec.k());
    if (wantsScores) {
      expect(scores, given.scores(), spec.experts());
    }
  }

  private void expect(Tensor tensor, ByteBuffer answer, int columns) {
    int rowBytes = columns * Float.BYTES;
    tensor.image().put(0, answer, firstRow * rowBytes, tokens * rowBytes);
  }

  /** Of a call whose input was changing, only this much can be asked. */
  void expectDistinctExperts() {
    ids.acceptContents();
    weights.acceptContents();
    if (wantsScores) {
      scores.acceptContents();
    }
    IntBuffer chosen = ids.image().asIntBuffer();
    int k = spec.k();
    for (int token = 0; token < tokens; token++) {
      IntStream row = IntStream.range(token * k, (token + 1) * k).map(chosen::get);
      long valid = row.filter(id -> id >= 0 && id < spec.experts()).distinct().count();
      assertEquals(k, valid, "distinct experts in range");
    }
  }

  void verify() {
    logits.verify();
    ids.verify();
    weights.verify();
    if (wantsScores) {
      scores.verify();
    }
  }

  @Override
  public String toString() {
    return "%d %s tokens, %s%s; %s, %s, %s%s"
        .formatted(
            tokens,
            given.type(),
            spec,
            given.bias() == null ? "" : ", with a bias",
            logits,
            ids,
            weights,
            wantsScores ? ", " + scores : "");
  }
}
