package io.moegating.golden;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.GateSpec;
import io.moegating.Logits;
import io.moegating.Routing;
import io.moegating.ScoreFunction;
import io.moegating.dispatch.ExpertCounts;
import io.moegating.dispatch.LiveTokens;
import io.moegating.formats.internal.InputFile;
import io.moegating.formats.internal.Safetensors;
import io.moegating.golden.RandomBatches.Row;
import io.moegating.training.BalanceLoss;
import io.moegating.training.BiasUpdate;
import io.moegating.training.WeightGradient;
import io.moegating.training.ZLoss;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TrainingTest {
  private static final double TOLERANCE = 1e-5;

  @ParameterizedTest
  @ValueSource(strings = {"deepseek_v3", "deepseek_v4_flash", "mixtral_8x7b", "olmoe"})
  void matchesPyTorch(String name) throws IOException {
    Path folder = GoldenFiles.ROOT.resolve("training").resolve(name);
    GoldenFiles.Case model = GoldenFiles.modelCase(folder);
    GateSpec spec = model.batch().spec;
    Logits logits = model.batch().logits();
    LiveTokens live = LiveTokens.of(logits.tokens());
    int cells = logits.tokens() * spec.experts();
    Path expected = folder.resolve("expected.safetensors");

    float[] gradient = new float[cells];
    float[] gradWeights = tensor(folder.resolve("input.safetensors"), "grad_weights");
    Routing routing = Routing.of(model.ids(), model.weights(), spec.k());
    WeightGradient.of(spec).addGradient(logits, routing, live, gradWeights, gradient);
    assertNear(expected, "grad_logits", gradient);

    gradient = new float[cells];
    assertNear(expected, "z_loss", (float) ZLoss.of(spec).addGradient(logits, live, 1, gradient));
    assertNear(expected, "z_loss_grad", gradient);

    if (spec.score() == ScoreFunction.SOFTMAX) {
      gradient = new float[cells];
      int[] counts = new int[spec.experts()];
      ExpertCounts.count(model.batch().routeOnReference(false), live, counts);
      double loss = BalanceLoss.of(spec).addGradient(logits, live, counts, 1, gradient);
      assertNear(expected, "load_balancing_loss", (float) loss);
      assertNear(expected, "load_balancing_loss_grad", gradient);
    }
  }

  private static float[] tensor(Path file, String name) throws IOException {
    try (InputFile input = InputFile.open(file)) {
      return new Safetensors(input).tensor(name).floats();
    }
  }

  /** Within the tolerance both outright and as a share of the largest value. */
  private static void assertNear(Path file, String name, float... actual) throws IOException {
    float[] expected = tensor(file, name);
    double largest = largest(expected);
    assertArrayEquals(expected, actual, (float) (TOLERANCE * Math.min(1, largest)), name);
  }

  private static double largest(float[] values) {
    return IntStream.range(0, values.length).mapToDouble(i -> Math.abs(values[i])).max().orElse(0);
  }

  /** Four tokens, of which the second is padding. */
  private static final class Trial {
    static final int TOKENS = 4;
    static final int LIVE = 3;
    static final float COEFFICIENT = 0.25f;

    final LiveTokens live = LiveTokens.of(0).set(TOKENS, new boolean[] {true, false, true, true});
    final Random random;
    final GateSpec spec;
    final Batch batch;
    final Routing routing;
    final float[] gradient;

    Trial(RandomBatches batches, Row... kinds) {
      random = batches.random();
      int groups = 1 + random.nextInt(3);
      spec = batches.rules(groups * (2 + random.nextInt(12)), groups, 1 + random.nextInt(groups));
      batch = batches.batch(spec, TOKENS, kinds);
      routing = batch.routeOnReference(false);
      gradient = new float[TOKENS * spec.experts()];
    }

    float[] gradWeights() {
      float[] values = new float[TOKENS * spec.k()];
      for (int i = 0; i < values.length; i++) {
        values[i] = (float) random.nextGaussian();
      }
      return values;
    }

    int[] counts() {
      int[] counts = new int[spec.experts()];
      ExpertCounts.count(routing, live, counts);
      return counts;
    }

    /** Compares one token's gradient with central differences, and returns the function's value. */
    double check(int token, double factor, ToDoubleFunction<double[]> function) {
      double step = 1e-5;
      double[] row = Float64Router.row(batch, token);
      double[] slopes = new double[row.length];
      for (int expert = 0; expert < row.length && live.isLive(token); expert++) {
        double[] moved = row.clone();
        moved[expert] += step;
        double above = function.applyAsDouble(moved);
        moved[expert] -= 2 * step;
        slopes[expert] = factor * (above - function.applyAsDouble(moved)) / (2 * step);
      }
      double value = function.applyAsDouble(row);
      // Where the slopes nearly cancel, float32's error still has the size of the value.
      double size = Arrays.stream(slopes).map(Math::abs).sum() + 0.1 * factor * Math.abs(value);
      for (int expert = 0; expert < row.length; expert++) {
        assertEquals(
            slopes[expert], gradient[token * row.length + expert], TOLERANCE * size, "" + batch);
      }
      return live.isLive(token) ? value : 0;
    }
  }

  @Test
  void theWeightsGradientAgreesWithFiniteDifferences() {
    BackendSuite.forSeeds(
        300,
        batches -> {
          Trial trial = new Trial(batches, Row.NORMAL, Row.PERIODIC_HOT);
          GateSpec spec = trial.spec;
          int k = spec.k();
          int[] replayed = trial.random.ints((long) Trial.TOKENS * k, -1, spec.experts()).toArray();
          Routing routing =
              trial.random.nextBoolean()
                  ? trial.routing
                  : Routing.of(replayed, new float[replayed.length], k);
          float[] upstream = trial.gradWeights();
          WeightGradient.of(spec)
              .addGradient(trial.batch.logits(), routing, trial.live, upstream, trial.gradient);
          for (int token = 0; token < Trial.TOKENS; token++) {
            int[] ids = routing.experts(token);
            int first = token * k;
            trial.check(
                token,
                1,
                row -> {
                  double[] weights = Float64Router.weights(spec, row, ids);
                  return IntStream.range(0, k)
                      .mapToDouble(rank -> weights[rank] * upstream[first + rank])
                      .sum();
                });
          }
        });
  }

  @Test
  void theBalanceLossAgreesWithFiniteDifferences() {
    BackendSuite.forSeeds(
        150,
        batches -> {
          Trial trial = new Trial(batches, Row.NORMAL, Row.PERIODIC_HOT);
          int[] counts = trial.counts();
          BalanceLoss balance = BalanceLoss.of(trial.spec);
          Logits logits = trial.batch.logits();
          double loss =
              balance.addGradient(logits, trial.live, counts, Trial.COEFFICIENT, trial.gradient);
          ToDoubleFunction<double[]> share =
              row -> {
                double[] scores = Float64Router.scores(trial.spec, row);
                double dot =
                    IntStream.range(0, row.length).mapToDouble(e -> counts[e] * scores[e]).sum();
                return row.length * dot / Arrays.stream(scores).sum() / Trial.LIVE / Trial.LIVE;
              };
          assertLoss(trial, share, loss);
          int[] ofSevenSuchBatches = Arrays.stream(counts).map(count -> 7 * count).toArray();
          assertEquals(loss, balance.value(logits, trial.live, ofSevenSuchBatches), 1e-12 * loss);
        });
  }

  @Test
  void theZLossAgreesWithFiniteDifferences() {
    BackendSuite.forSeeds(
        150,
        batches -> {
          Trial trial = new Trial(batches, Row.NORMAL, Row.WIDE_RANGE);
          ZLoss z = ZLoss.of(trial.spec);
          Logits logits = trial.batch.logits();
          double loss = z.addGradient(logits, trial.live, Trial.COEFFICIENT, trial.gradient);
          assertLoss(
              trial,
              row -> Math.pow(Math.log(Arrays.stream(row).map(Math::exp).sum()), 2) / Trial.LIVE,
              loss);
          assertEquals(loss, z.value(logits, trial.live));
        });
  }

  private static void assertLoss(Trial trial, ToDoubleFunction<double[]> share, double loss) {
    double expected =
        IntStream.range(0, Trial.TOKENS)
            .mapToDouble(token -> trial.check(token, Trial.COEFFICIENT, share))
            .sum();
    assertEquals(expected, loss, TOLERANCE * expected);
  }

  @Test
  void anyLogitBitsGiveFiniteLossesAndStepsAddUp() {
    BackendSuite.forSeeds(
        300,
        batches -> {
          Trial trial = new Trial(batches, Row.values());
          Logits logits = trial.batch.logits();
          float[] upstream = trial.gradWeights();
          int[] counts = trial.counts();
          float[] ofBalance = trial.gradient.clone();
          BalanceLoss balance = BalanceLoss.of(trial.spec);
          assertTrue(
              Double.isFinite(balance.addGradient(logits, trial.live, counts, 1, ofBalance)));
          assertTrue(Double.isFinite(ZLoss.of(trial.spec).value(logits, trial.live)));
          WeightGradient.of(trial.spec)
              .addGradient(logits, trial.routing, trial.live, upstream, trial.gradient);
          float[] both = trial.gradient.clone();
          balance.addGradient(logits, trial.live, counts, 1, both);
          assertTrue(Double.isFinite(largest(both)));
          for (int cell = 0; cell < both.length; cell++) {
            assertEquals(trial.gradient[cell] + ofBalance[cell], both[cell], 0);
          }
        });
  }

  @Test
  void saturatedScoresKeepTheirTinySlopes() {
    assertEquals(Math.exp(-30), slopeAt(ScoreFunction.SIGMOID, 30), TOLERANCE * Math.exp(-30));
    double tail = Math.exp(-60) / 2;
    assertEquals(tail, slopeAt(ScoreFunction.SQRTSOFTPLUS, -120), TOLERANCE * tail);
  }

  private static float slopeAt(ScoreFunction score, float logit) {
    float[] slope = {0};
    WeightGradient.of(GateSpec.builder(1, 1).score(score).renormalize(false).build())
        .addGradient(
            Logits.of(new float[] {logit}, 1, 1),
            Routing.allocate(1, 1),
            LiveTokens.of(1),
            new float[] {1},
            slope);
    return slope[0];
  }

  @Test
  void aBatchOfPaddingHasNoLoss() {
    GateSpec spec = GateSpec.of(2, 1);
    Logits logits = Logits.of(new float[] {1, 2}, 1, 2);
    LiveTokens live = LiveTokens.of(1).set(1, 0);
    assertEquals(0, ZLoss.of(spec).value(logits, live));
    assertEquals(0, BalanceLoss.of(spec).value(logits, live, new int[] {3, 4}));
  }

  @Test
  void theBiasMovesAgainstTheLoad() {
    float[] bias = {0, 1, 2, 3};
    BiasUpdate.apply(
        new int[] {2_000_000_001, 2_000_000_000, 1_999_999_999, 2_000_000_000}, 0.5f, bias);
    assertArrayEquals(new float[] {-0.5f, 1, 2.5f, 3}, bias);
  }
}
