import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.Logits;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.ScoreFunction;
import io.moegating.dispatch.ExpertCounts;
import io.moegating.dispatch.LiveTokens;
import io.moegating.training.BalanceLoss;
import io.moegating.training.BiasUpdate;
import io.moegating.training.WeightGradient;
import io.moegating.training.ZLoss;
import java.util.Arrays;
import java.util.Locale;
import java.util.Random;

/**
 * Trains a router that starts with a few favourite experts. Its task rewards the favourites, so it
 * stays skewed unless the load-balancing loss or the bias update evens it out.
 */
public final class BalanceRouter {
  static final int TOKENS = 256;
  static final int FEATURES = 9; // The last is always 1, which lets the router have favourites.
  static final int EXPERTS = 8;
  static final int K = 2;
  static final int STEPS = 300;
  static final float LEARNING_RATE = 0.3f;

  final GateSpec spec = GateSpec.builder(EXPERTS, K).score(ScoreFunction.SIGMOID).build();
  final WeightGradient backward = WeightGradient.of(spec);
  final BalanceLoss balance = BalanceLoss.of(spec);
  final ZLoss z = ZLoss.of(spec);

  final Random random = new Random(1);
  final float[][] router = new float[EXPERTS][FEATURES];
  final float[] bias = new float[EXPERTS];
  final float[][] inputs = new float[TOKENS][FEATURES];
  final float[] logitValues = new float[TOKENS * EXPERTS];
  final Logits logits = Logits.of(logitValues, TOKENS, EXPERTS);
  final Routing routing = Routing.allocate(TOKENS, K);
  final LiveTokens live = LiveTokens.of(TOKENS);
  final int[] counts = new int[EXPERTS];
  final float[] gradWeights = new float[TOKENS * K];
  final float[] gradLogits = new float[TOKENS * EXPERTS];

  BalanceRouter() {
    for (int expert = 0; expert < EXPERTS; expert++) {
      fill(router[expert], 0.25, 1 - 0.4f * expert);
    }
  }

  void fill(float[] features, double spread, float last) {
    for (int i = 0; i < FEATURES; i++) {
      features[i] = i == FEATURES - 1 ? last : (float) random.nextGaussian(0, spread);
    }
  }

  void forward(Gate gate) {
    Arrays.fill(logitValues, 0);
    for (int token = 0; token < TOKENS; token++) {
      fill(inputs[token], 1, 1);
      for (int expert = 0; expert < EXPERTS; expert++) {
        for (int i = 0; i < FEATURES; i++) {
          logitValues[token * EXPERTS + expert] += router[expert][i] * inputs[token][i];
        }
      }
    }
    gate.route(logits, bias, routing);
  }

  void learn(float balanceCoefficient, float biasRate) {
    // The task: each expert has a cost, and the loss is the mean of the weighted costs.
    for (int choice = 0; choice < gradWeights.length; choice++) {
      gradWeights[choice] = 0.01f * routing.expert(choice / K, choice % K) / TOKENS;
    }

    ExpertCounts.count(routing, live, counts);
    Arrays.fill(gradLogits, 0);
    backward.addGradient(logits, routing, live, gradWeights, gradLogits);
    balance.addGradient(logits, live, counts, balanceCoefficient, gradLogits);
    z.addGradient(logits, live, 1e-3f, gradLogits);
    BiasUpdate.apply(counts, biasRate, bias);

    for (int token = 0; token < TOKENS; token++) {
      for (int expert = 0; expert < EXPERTS; expert++) {
        for (int i = 0; i < FEATURES; i++) {
          router[expert][i] -=
              LEARNING_RATE * gradLogits[token * EXPERTS + expert] * inputs[token][i];
        }
      }
    }
  }

  /** The busiest expert's load over the mean, on tokens that it was not trained on. */
  double skew(Gate gate) {
    int[] load = new int[EXPERTS];
    for (int batch = 0; batch < 40; batch++) {
      forward(gate);
      ExpertCounts.count(routing, live, counts);
      Arrays.setAll(load, expert -> load[expert] + counts[expert]);
    }
    return Arrays.stream(load).max().orElseThrow() / Arrays.stream(load).average().orElseThrow();
  }

  static void train(String name, float balanceCoefficient, float biasRate) {
    BalanceRouter model = new BalanceRouter();
    try (Gate gate = MoeGatingTopK.open(model.spec)) {
      double before = model.skew(gate);
      for (int step = 0; step < STEPS; step++) {
        model.forward(gate);
        model.learn(balanceCoefficient, biasRate);
      }
      System.out.printf(Locale.ROOT, "%-20s %.2f -> %.2f%n", name, before, model.skew(gate));
    }
  }

  public static void main(String[] args) {
    System.out.println("the busiest expert's load over the mean, before and after training");
    train("no balancing", 0, 0);
    train("load-balancing loss", 1, 0);
    train("bias update", 0, 0.002f);
  }
}
