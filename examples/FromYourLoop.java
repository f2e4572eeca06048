import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.LogitType;
import io.moegating.Logits;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;

/** An engine's own routing loop, and the gate in its place, on arrays and on raw bytes. */
public final class FromYourLoop {
  static final int MAX_TOKENS = 16;
  static final int EXPERTS = 128;
  static final int K = 8;

  final float[] logitValues = new float[MAX_TOKENS * EXPERTS];
  final int[] ids = new int[MAX_TOKENS * K];
  final float[] weights = new float[MAX_TOKENS * K];

  final Gate gate = MoeGatingTopK.open(GateSpec.of(EXPERTS, K));
  final Logits logits = Logits.of(logitValues, MAX_TOKENS, EXPERTS);
  final Routing routing = Routing.of(ids, weights, K);

  void before(int tokens) {
    for (int token = 0; token < tokens; token++) {
      float[] row = Arrays.copyOfRange(logitValues, token * EXPERTS, (token + 1) * EXPERTS);
      softmax(row);
      float sum = 0;
      for (int rank = 0; rank < K; rank++) {
        int best = argMax(row);
        ids[token * K + rank] = best;
        weights[token * K + rank] = row[best];
        sum += row[best];
        row[best] = -1;
      }
      for (int rank = 0; rank < K; rank++) {
        weights[token * K + rank] /= sum;
      }
    }
  }

  void after(int tokens) {
    gate.route(logits, 0, tokens, /* bias= */ null, routing);
  }

  void fromBytes(ByteBuffer bytes, int tokens) {
    bytes.order(ByteOrder.LITTLE_ENDIAN);
    Logits halves = Logits.of(bytes, LogitType.BFLOAT16, tokens, EXPERTS);
    gate.route(halves, routing);
  }

  static void softmax(float[] row) {
    float most = row[argMax(row)];
    float sum = 0;
    for (int i = 0; i < row.length; i++) {
      row[i] = (float) Math.exp(row[i] - most);
      sum += row[i];
    }
    for (int i = 0; i < row.length; i++) {
      row[i] /= sum;
    }
  }

  static int argMax(float[] row) {
    int best = 0;
    for (int i = 1; i < row.length; i++) {
      best = row[i] > row[best] ? i : best;
    }
    return best;
  }

  /** Whether {@code ours} writes what the engine's own loop does. */
  boolean agrees(Runnable ours) {
    before(MAX_TOKENS);
    int[] ownIds = ids.clone();
    float[] ownWeights = weights.clone();
    Arrays.fill(ids, -1);
    Arrays.fill(weights, Float.NaN);
    ours.run();
    boolean agrees = Arrays.equals(ownIds, ids);
    for (int i = 0; i < weights.length; i++) {
      agrees &= Math.abs(weights[i] - ownWeights[i]) < 1e-6;
    }
    return agrees;
  }

  public static void main(String[] args) {
    FromYourLoop engine = new FromYourLoop();
    Random random = new Random(1);
    // Values that bfloat16 holds exactly, and their bytes as a checkpoint or a kernel has them.
    ByteBuffer bytes = ByteBuffer.allocateDirect(2 * engine.logitValues.length);
    for (int i = 0; i < engine.logitValues.length; i++) {
      int upper = Float.floatToRawIntBits((float) random.nextGaussian()) >> 16;
      engine.logitValues[i] = Float.intBitsToFloat(upper << 16);
      bytes.put(2 * i, (byte) upper).put(2 * i + 1, (byte) (upper >> 8));
    }
    System.out.println("arrays agree: " + engine.agrees(() -> engine.after(MAX_TOKENS)));
    System.out.println("bytes agree: " + engine.agrees(() -> engine.fromBytes(bytes, MAX_TOKENS)));
    engine.gate.close();
  }
}
