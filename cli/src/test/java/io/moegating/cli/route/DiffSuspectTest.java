package io.moegating.cli.route;

import static io.moegating.cli.Run.moe;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.Logits;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.ScoreFunction;
import io.moegating.cli.Run;
import io.moegating.cli.Tensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Plants one bug in a made-up model, and checks that {@code moe diff} says to look there. */
class DiffSuspectTest {
  private static final int TOKENS = 200;
  private static final int EXPERTS = 16;
  private static final int LAYERS = 4;

  /** About what bfloat16 gives a first layer. */
  private static final double ROUNDING = 0.004;

  private static final String CONFIG =
      """
      {"model_type": "deepseek_v3", "num_hidden_layers": 4, "first_k_dense_replace": 0,
       "n_routed_experts": 16, "num_experts_per_tok": 4, "n_group": 4, "topk_group": 2}
      """;

  /** What one layer of one side starts from. */
  private static final class Layer {
    final GateSpec.Builder rules =
        GateSpec.builder(EXPERTS, 4)
            .score(ScoreFunction.SIGMOID)
            .groups(4, 2, GroupScore.TOP2SUM)
            .scale(2.5f);
    final int number;
    final float[] logits;
    float[] bias;
    boolean weighsWithBias;
    boolean reversesWeights;
    boolean roundsWeights;
    boolean startsWithPadding;

    Layer(int number) {
      this.number = number;
      logits = gaussians(number, TOKENS * EXPERTS, 1);
      bias = biasOf(number);
    }

    void disturb(double size) {
      float[] noise = gaussians(Double.doubleToLongBits(size), logits.length, size);
      IntStream.range(0, logits.length).forEach(at -> logits[at] += noise[at]);
    }
  }

  @SuppressWarnings("ImmutableEnumChecker") // The lambdas hold no state.
  enum Bug {
    MOVED_LOGITS("logits", "they drift by", layer -> layer.disturb(0.1)),
    NAN(
        "logits",
        "NaN or infinite on one side only",
        layer -> Arrays.fill(layer.logits, 0, EXPERTS, Float.NaN)),
    ZEROED_BIAS("bias", "B's bias is all zeros", layer -> layer.bias = new float[EXPERTS]),
    SHIFTED_BIAS(
        "bias",
        "B's bias is that of the layer before",
        layer -> layer.bias = biasOf(layer.number - 1)),
    STALE_BIAS("bias", "hold different biases", layer -> layer.bias = biasOf(99)),
    OTHER_K("choice", "A gives a token 4 experts, and B 3", layer -> layer.rules.k(3)),
    NO_GROUPS("choice", "it had no groups", layer -> layer.rules.groups(1, 1, GroupScore.MAX)),
    NO_SCALE("weights", "its weights by 1 in place of 2.5", layer -> layer.rules.scale(1)),
    RAW_WEIGHTS("weights", "not renormalize its weights.", layer -> layer.rules.renormalize(false)),
    RAW_AND_UNSCALED(
        "weights",
        "did not renormalize its weights and scaled its weights by 1",
        layer -> layer.rules.renormalize(false).scale(1)),
    BIASED_WEIGHTS("weights", "let the bias into its", layer -> layer.weighsWithBias = true),
    REVERSED_WEIGHTS(
        "weights", "that its own logits do not give", layer -> layer.reversesWeights = true);

    final String step;
    final String words;
    final Consumer<Layer> plant;

    Bug(String step, String words, Consumer<Layer> plant) {
      this.step = step;
      this.words = words;
      this.plant = plant;
    }
  }

  @TempDir Path folder;
  private Path trainer;

  @BeforeEach
  void recordTheTrainer() throws IOException {
    Files.writeString(folder.resolve("config.json"), CONFIG);
    trainer = record("trainer", layer -> {});
  }

  private static float[] gaussians(long seed, int count, double size) {
    Random random = new Random(seed);
    float[] values = new float[count];
    IntStream.range(0, count).forEach(at -> values[at] = (float) (size * random.nextGaussian()));
    return values;
  }

  private static float[] biasOf(int layer) {
    return gaussians(1000L * layer - 1, EXPERTS, 0.1);
  }

  private static double[] doubles(float[] values) {
    return IntStream.range(0, values.length).mapToDouble(at -> values[at]).toArray();
  }

  private Path record(String name, Consumer<Layer> change) throws IOException {
    Tensors tensors = new Tensors();
    for (int number = 0; number < LAYERS; number++) {
      Layer layer = new Layer(number);
      change.accept(layer);
      route(layer, tensors);
    }
    return tensors.save(folder.resolve(name));
  }

  private static void route(Layer layer, Tensors into) {
    GateSpec spec = layer.rules.build();
    int[] ids = new int[TOKENS * spec.k()];
    float[] weights = new float[ids.length];
    Routing routing =
        Routing.of(ids, weights, spec.k()).withScores(new float[TOKENS * EXPERTS], EXPERTS);
    try (Gate gate = MoeGatingTopK.open(spec)) {
      gate.route(Logits.of(layer.logits, TOKENS, EXPERTS), layer.bias, routing);
    }
    double[] saved = layer.weighsWithBias ? sharesOfKeys(routing, layer.bias) : doubles(weights);
    if (layer.reversesWeights) {
      Arrays.setAll(saved, at -> routing.weight(at / spec.k(), spec.k() - 1 - at % spec.k()));
    }
    if (layer.roundsWeights) {
      Arrays.setAll(saved, at -> Math.rint(saved[at] * 512) / 512);
    }
    if (layer.startsWithPadding) {
      Arrays.fill(ids, 0, spec.k(), -1);
    }
    String prefix = "layers." + layer.number + ".";
    into.ints(prefix + "indices", List.of(TOKENS, spec.k()), ids)
        .floats(prefix + "weights", List.of(TOKENS, spec.k()), saved)
        .floats(prefix + "router_logits", List.of(TOKENS, EXPERTS), doubles(layer.logits))
        .floats(prefix + "expert_bias", List.of(EXPERTS), doubles(layer.bias));
  }

  private static double[] sharesOfKeys(Routing routing, float[] bias) {
    return IntStream.range(0, TOKENS)
        .boxed()
        .flatMapToDouble(
            token -> {
              double[] keys =
                  Arrays.stream(routing.experts(token))
                      .mapToDouble(expert -> routing.score(token, expert) + bias[expert])
                      .toArray();
              double sum = Arrays.stream(keys).sum();
              return Arrays.stream(keys).map(key -> 2.5 * key / sum);
            })
        .toArray();
  }

  /** Rounding grows from layer to layer, and a bug moves the logits of every later layer. */
  private Path engine(Consumer<Layer> bug, int faulty, double rounding) throws IOException {
    return record(
        "engine",
        layer -> {
          layer.disturb(layer.number > faulty ? 0.3 : rounding * Math.sqrt(layer.number + 1));
          if (layer.number == faulty) {
            bug.accept(layer);
          }
        });
  }

  private Run diff(Path a, Path b, String flags) {
    return moe("diff", a, b, "--own-logits --config", folder, flags);
  }

  @ParameterizedTest
  @EnumSource
  void theLayerAndStepOfABugAreNamedInOnePrecisionOrTwo(Bug bug) throws IOException {
    Random random = new Random(bug.name().hashCode());
    for (double rounding : new double[] {0, ROUNDING}) {
      int faulty = 1 + random.nextInt(LAYERS - 1);
      Path engine = engine(bug.plant, faulty, rounding);
      diff(trainer, engine, "--show 1").assertFinds(bug.words, "\n  layer " + faulty + ", token");
      for (Run run : List.of(diff(trainer, engine, "--json"), diff(engine, trainer, "--json"))) {
        JsonNode suspect = run.findings().path("look_first");
        assertEquals(faulty, suspect.path("layer").asInt(), run.out());
        assertEquals(bug.step, suspect.path("step").asText(), run.out());
        assertEquals(faulty, suspect.at("/differences/0/layer").asInt(), run.out());
        assertFalse(suspect.get("may_be_rounding").asBoolean(), run.out());
      }
    }
  }

  @Test
  void roundingAloneIsBlamedOnNoLayer() throws IOException {
    Path engine = engine(layer -> {}, LAYERS, ROUNDING);
    diff(trainer, engine, "--show 0").assertFinds("No layer stands out", "If they ran in two");
    assertFalse(diff(trainer, engine, "--json").findings().has("look_first"));
  }

  @Test
  void aSmallBugShowsInOnePrecisionThoughNoExpertChanges() throws IOException {
    Consumer<Layer> bug =
        layer -> IntStream.range(0, EXPERTS).forEach(at -> layer.logits[at] *= 1.01f);
    diff(trainer, engine(bug, LAYERS - 1, 0), "--tolerance 1")
        .assertPrints("Same", "Look first at the logits in layer 3", "routers of layers 2 and 3");
  }

  @Test
  void otherTokensAreSuspectedIfTheFirstLayerIsFarOff() throws IOException {
    diff(trainer, engine(layer -> layer.disturb(1), 0, 0), "--show 0")
        .assertFinds("Look first at the logits in layer 0", "such as other tokens");
  }

  @Test
  void whatBothSidesDoIsNoCause() throws IOException {
    Consumer<Layer> unscaled = layer -> layer.rules.scale(1);
    Path a = record("a", unscaled);
    Path b = record("b", unscaled.andThen(layer -> layer.disturb(ROUNDING)));
    String out = diff(a, b, "--show 0").assertFinds("No layer stands out").out();
    assertFalse(out.contains("Cause"), out);
  }

  /** Without a bias, every score function chooses the same experts. */
  @Test
  void anotherScoreFunctionIsNamedByItsWeights() throws IOException {
    Path softmax = folder.resolve("softmax.npz");
    Path sigmoid = folder.resolve("sigmoid.npz");
    moe("route", trainer, "--k 4 --no-bias -o", softmax).assertPrints();
    moe("route", trainer, "--k 4 --no-bias --score sigmoid -o", sigmoid).assertPrints();
    moe("diff", softmax, sigmoid, "--k 4 --no-bias --logits", trainer)
        .assertFinds("B routes as if it scored by sigmoid. ", "with that change 0");
  }

  @Test
  void aRuleThatBothSidesBreakIsBlamedOnBoth() throws IOException {
    Consumer<Layer> wider = layer -> layer.rules.groups(4, 3, GroupScore.TOP2SUM);
    Path b = record("b", wider.andThen(layer -> layer.disturb(0.02)));
    diff(record("a", wider), b, "--show 0").assertFinds("each side routes as if it kept 3 groups");
  }

  @Test
  void aSlightFaultIsNamedOnlyIfThereIsNoGraveOne() throws IOException {
    Consumer<Layer> rounded = layer -> layer.roundsWeights = true;
    diff(trainer, record("b", rounded), "--show 0")
        .assertFinds("Look first at the routing weights in layer 0", "may be no bug");
    diff(trainer, engine(layer -> layer.disturb(5 * ROUNDING), 3, ROUNDING), "--show 0")
        .assertFinds("Look first at the logits in layer 3", "may be no bug");
    Path b = record("b", rounded.andThen(layer -> layer.rules.scale(layer.number == 2 ? 1 : 2.5f)));
    diff(trainer, b, "--show 0").assertFinds("Look first at the routing weights in layer 2");
  }

  @Test
  void theLogitsOfPaddingDoNotDrift() throws IOException {
    Consumer<Layer> padded = layer -> layer.startsWithPadding = true;
    Path b = record("b", padded.andThen(layer -> Arrays.fill(layer.logits, 0, EXPERTS, 50)));
    String out = diff(record("a", padded), b, "--show 0").assertPrints("Same").out();
    assertFalse(out.contains("Look first"), out);
  }

  @Test
  void logitsBesideTheIdsAreReadOnlyOnRequest() throws IOException {
    Path engine = engine(layer -> {}, LAYERS, ROUNDING);
    String out =
        moe("diff", trainer, engine, "--config", folder)
            .assertFinds("--own-logits would put to use")
            .out();
    assertFalse(out.contains("Drift"), out);
    Path ids = new Tensors().ints("ids", List.of(1, 1), 0).save(folder.resolve("ids"));
    moe("diff", ids, ids, "--own-logits").assertRefuses("neither file has");
  }

  @Test
  void ownLogitsHaveTheLayerAxisOfTheirSide() throws IOException {
    Path layersFirst =
        new Tensors()
            .ints("indices", List.of(2, 2, 1), 0, 0, 1, 1)
            .floats("router_logits", List.of(2, 2, 2), 2, 0, 3, 0, 0, 4, 0, 5)
            .save(folder.resolve("a"));
    Path tokensFirst =
        new Tensors()
            .ints("indices", List.of(2, 2, 1), 0, 1, 0, 1)
            .floats("router_logits", List.of(2, 2, 2), 2, 0, 0, 4, 3, 0, 0, 5)
            .save(folder.resolve("b"));
    String flags = "--own-logits --k 1 --layer-axis 0 --b-layer-axis 1 --json";
    JsonNode layers = moe("diff", layersFirst, tokensFirst, flags).json().get("layers");
    assertEquals(List.of("0.0", "0.0"), layers.findValuesAsText("drift"));
  }
}
