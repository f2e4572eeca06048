package io.moegating.golden;

import io.moegating.Backend;
import io.moegating.Routing;
import io.moegating.dispatch.ExpertMap;
import io.moegating.dispatch.LiveTokens;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.IntPointer;

/** A lopsided routing with padding, ids of -1, repeated ids and equal weights. */
final class RandomChoices {
  /** How the padding is given. */
  enum Padded {
    NOT,
    BY_COUNT,
    BY_MASK
  }

  private static final int[] EXPERTS = {1, 2, 3, 8, 31, 64, 256, 257, 600};
  private static final int[] TOKENS = {0, 1, 2, 5, 33, 64, 150, 700};
  private static final int[] BLOCK_SIZES = {1, 1, 2, 3, 16, 64};

  /** JavaCPP's pointers need some native library, which asking for the status loads. */
  private static final boolean HAS_POINTERS = Backend.CPU.status().available();

  final Random random;
  final int experts;
  final int tokens;
  final int k;
  final int blockSize;
  final int[] ids;
  final float[] weights;
  final Padded padded;
  final boolean[] isLive;
  final LiveTokens live;

  RandomChoices(Random random) {
    this(random, anyOf(random, EXPERTS), anyOf(random, TOKENS), 1 + random.nextInt(10));
  }

  RandomChoices(Random random, int experts, int tokens, int k) {
    this.random = random;
    this.experts = experts;
    this.tokens = tokens;
    this.k = k;
    blockSize = anyOf(random, BLOCK_SIZES);
    padded = Padded.values()[random.nextInt(3)];
    int liveCount = padded == Padded.BY_COUNT ? random.nextInt(tokens + 1) : tokens;
    isLive = new boolean[tokens];
    for (int token = 0; token < liveCount; token++) {
      isLive[token] = padded != Padded.BY_MASK || random.nextInt(4) > 0;
    }
    live = LiveTokens.of(0).set(tokens, liveCount);
    if (padded == Padded.BY_MASK) {
      live.set(tokens, isLive);
    }
    ids = new int[tokens * k];
    weights = new float[ids.length];
    int skew = 1 + random.nextInt(6);
    for (int choice = 0; choice < ids.length; choice++) {
      int fromLast = (int) (Math.pow(random.nextDouble(), skew) * experts);
      ids[choice] = random.nextInt(20) == 0 ? -1 : experts - 1 - fromLast;
      weights[choice] = random.nextBoolean() ? random.nextFloat(-1, 3) : random.nextInt(3) / 2f;
    }
  }

  private static int anyOf(Random random, int[] values) {
    return values[random.nextInt(values.length)];
  }

  /** A copy, in any kind of memory. */
  Routing routing() {
    return place(ids, weights, k);
  }

  Routing blank(int columns) {
    return place(new int[tokens * columns], new float[tokens * columns], columns);
  }

  private Routing place(int[] ids, float[] weights, int columns) {
    int kind = ids.length == 0 ? 0 : random.nextInt(HAS_POINTERS ? 4 : 3);
    return switch (kind) {
      case 0 -> Routing.of(ids.clone(), weights.clone(), columns);
      case 1 ->
          Routing.of(
              IntBuffer.allocate(ids.length + 3).put(3, ids).position(3),
              FloatBuffer.allocate(ids.length + 5).put(5, weights).position(5),
              columns);
      case 2 ->
          Routing.of(
              direct(ids.length).asIntBuffer().put(0, ids),
              direct(ids.length).asFloatBuffer().put(0, weights),
              columns);
      default -> Routing.of(new IntPointer(ids), new FloatPointer(weights), columns);
    };
  }

  ByteBuffer direct(int values) {
    return ByteBuffer.allocateDirect(values * Float.BYTES)
        .order(random.nextBoolean() ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
  }

  /** The live choices of one expert, in order. */
  int[] choicesOf(int expert) {
    return IntStream.range(0, ids.length).filter(c -> isLive[c / k] && ids[c] == expert).toArray();
  }

  /** The busy experts, which are the last, get most of the replicas. */
  ExpertMap map() {
    int devices = 1 + random.nextInt(9);
    int slots = (experts / devices + 1 + random.nextInt(3)) * devices;
    List<Integer> placed = new ArrayList<>();
    for (int slot = 0; slot < slots; slot++) {
      placed.add(slot < experts ? slot : experts - 1 - random.nextInt(Math.min(experts, 5)));
    }
    Collections.shuffle(placed, random);
    return ExpertMap.of(placed.stream().mapToInt(Integer::intValue).toArray(), experts, devices);
  }

  static int[] idsOf(Routing routing) {
    return IntStream.range(0, routing.tokens())
        .flatMap(token -> Arrays.stream(routing.experts(token)))
        .toArray();
  }

  static float[] weightsOf(Routing routing) {
    FloatBuffer weights = FloatBuffer.allocate(routing.tokens() * routing.k());
    IntStream.range(0, routing.tokens()).forEach(token -> weights.put(routing.weights(token)));
    return weights.array();
  }
}
