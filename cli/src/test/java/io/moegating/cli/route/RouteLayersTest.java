package io.moegating.cli.route;

import static io.moegating.cli.Run.moe;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.moegating.cli.Run;
import io.moegating.cli.Tensors;
import io.moegating.formats.internal.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every logit is 0, and layer n's bias favours expert n, so a choice shows whose bias was used. */
class RouteLayersTest {
  private static final int EXPERTS = 16;
  private static final List<Integer> ROUTED = IntStream.range(3, 12).boxed().toList();

  @TempDir Path folder;

  private Path config(String type) throws IOException {
    return Files.writeString(
        folder.resolve("config.json"),
        """
        {"model_type": "%s", "n_routed_experts": 16, "num_experts_per_tok": 1, "n_group": 1,
         "num_hidden_layers": 12, "time_step_limit": [0, Infinity]}
        """
            .formatted(type));
  }

  private Path stack(int layers) throws IOException {
    return new Tensors()
        .floats("x", List.of(2, layers, EXPERTS), new double[2 * layers * EXPERTS])
        .save(folder.resolve("stack.safetensors"));
  }

  private Path named(String pattern, int first, int end) throws IOException {
    Tensors tensors = new Tensors();
    IntStream.range(first, end)
        .mapToObj(pattern::formatted)
        .sorted()
        .forEach(name -> tensors.floats(name, List.of(2, EXPERTS), new double[2 * EXPERTS]));
    return tensors.save(folder.resolve("named.safetensors"));
  }

  private static double[] biases(int first, int end) {
    return IntStream.range(first * EXPERTS, end * EXPERTS)
        .mapToDouble(i -> i / EXPERTS == i % EXPERTS ? 1 : 0)
        .toArray();
  }

  private Path biasStack(int first, int end) throws IOException {
    return new Tensors()
        .floats("b", List.of(end - first, EXPERTS), biases(first, end))
        .save(folder.resolve("bias.safetensors"));
  }

  /** Layer 12 is for multi-token prediction, and its shard has not been downloaded. */
  private Path checkpoint() throws IOException {
    Path checkpoint = Files.createDirectories(folder.resolve("checkpoint"));
    ObjectNode index = Json.object();
    ObjectNode shards = index.putObject("weight_map").put("lm_head.weight", "absent.safetensors");
    for (int layer = 12; layer >= 3; layer--) {
      String name = "model.layers." + layer + ".mlp.gate.e_score_correction_bias";
      shards.put(name, layer + ".safetensors");
      if (layer < 12) {
        new Tensors()
            .floats(name, List.of(EXPERTS), biases(layer, layer + 1))
            .save(checkpoint.resolve(layer + ".safetensors"));
      }
    }
    Files.writeString(checkpoint.resolve("model.safetensors.index.json"), index.toString());
    return checkpoint;
  }

  private static void assertEachHasItsOwnBias(List<Integer> layers, Run run) throws IOException {
    JsonNode found = run.json().get("layers");
    assertEquals(layers, found.valueStream().map(layer -> layer.get("layer").intValue()).toList());
    for (JsonNode layer : found) {
      assertEquals(
          2, layer.get("load").get(layer.get("layer").intValue()).intValue(), layer.toString());
    }
  }

  @Test
  void matchesEveryFormOfLogitsToEveryFormOfBias() throws IOException {
    assertMatchesEveryBias(named("model.layers.%d.router_logits", 3, 12), "--json");
    assertMatchesEveryBias(named("layer_%d", 0, 9), "--json");
    assertMatchesEveryBias(stack(9), "--json --layer-axis 1");
    assertMatchesEveryBias(stack(12), "--json --layer-axis -2");
  }

  private void assertMatchesEveryBias(Path logits, String flags) throws IOException {
    Path config = config("deepseek_v3");
    assertEachHasItsOwnBias(
        ROUTED, moe("route", logits, flags, "--config", config, "--bias", checkpoint()));
    for (int first : new int[] {0, 3}) {
      assertEachHasItsOwnBias(
          ROUTED, moe("route", logits, flags, "--config", config, "--bias", biasStack(first, 12)));
    }
  }

  @Test
  void someLayersNeedTheirNumbers() throws IOException {
    Path config = config("deepseek_v3");
    moe("route", stack(2), "--layer-axis 1 --config", config, "--bias", checkpoint())
        .assertRefuses("--layers");
    assertEachHasItsOwnBias(
        List.of(5, 10),
        moe(
            "route",
            stack(2),
            "--json --layer-axis 1 --layers 5,10 --config",
            config,
            "--bias",
            checkpoint()));
    assertEachHasItsOwnBias(
        List.of(9, 10), moe("route", named("l%d", 9, 11), "--json --k 1 --bias", checkpoint()));
    moe("route", named("l%d", 12, 14), "--k 1 --bias", checkpoint())
        .assertRefuses("those of layers 12-13");
  }

  @Test
  void hashRoutedLayersAreNamedAndSkipped() throws IOException {
    Path config = config("deepseek_v4");
    Run run =
        moe("route", stack(12), "--json --layer-axis 1 --config", config, "--bias", checkpoint());
    assertEachHasItsOwnBias(ROUTED, run.assertPrints("skipped layers 0-2: hash-routed"));
    assertEachHasItsOwnBias(
        ROUTED,
        moe(
            "route",
            named("arr_%d", 0, 12),
            "--json --config",
            config,
            "--bias",
            biasStack(3, 12)));
    moe("route", stack(5), "--layer-axis 1 --no-bias --config", config).assertRefuses("--layers");
  }

  @Test
  void namesMayCountOnlyTheLayersThatAreNotHashRouted() throws IOException {
    Path config = config("deepseek_v4");
    assertEachHasItsOwnBias(
        ROUTED,
        moe("route", named("logits.%d", 0, 9), "--json --config", config, "--bias", checkpoint())
            .assertPrints("took its layers 0-8 for the model's layers 3-11"));
  }

  @Test
  void namesThatMayCountFromOneAreRefused() throws IOException {
    Path logits = named("logits.%d", 1, 10);
    Path config = config("deepseek_v3");
    moe("route", logits, "--config", config, "--bias", checkpoint()).assertRefuses("count from 1");
    assertEachHasItsOwnBias(
        ROUTED,
        moe("route", logits, "--json --layers 3-11 --config", config, "--bias", checkpoint()));
  }

  @Test
  void namesThatCountFromOneAreNotTakenForHashRoutedLayers() throws IOException {
    moe(
            "route",
            named("logits.%d", 1, 10),
            "--config",
            config("deepseek_v4"),
            "--bias",
            checkpoint())
        .assertRefuses("count from 1");
  }

  @Test
  void biasesNamedWithoutTheDenseLayersServeSomeOfTheLayers() throws IOException {
    Tensors biases = new Tensors();
    ROUTED.forEach(
        layer -> biases.floats("bias_" + (layer - 3), List.of(EXPERTS), biases(layer, layer + 1)));
    Path file = biases.save(folder.resolve("biases.safetensors"));
    assertEachHasItsOwnBias(
        List.of(5, 6),
        moe("route", named("l%d", 5, 7), "--json --config", config("deepseek_v3"), "--bias", file));
    Path some = Files.move(named("bias_%d", 0, 7), folder.resolve("some.safetensors"));
    moe("route", named("l%d", 5, 7), "--config", config("deepseek_v3"), "--bias", some)
        .assertRefuses("not the model's numbers");
  }

  @Test
  void aBiasSavedUnderAServersNameIsUsed() throws IOException {
    Path dump =
        new Tensors()
            .floats("layers.5.logits", List.of(2, EXPERTS), new double[2 * EXPERTS])
            .floats("layers.5.correction_bias", List.of(EXPERTS), biases(5, 6))
            .save(folder.resolve("dump"));
    assertEachHasItsOwnBias(List.of(5), moe("route", dump, "--json --k 1"));
  }

  @Test
  void idsWithTheLayersFirstNeedTheirAxis() throws IOException {
    Path ids = new Tensors().ints("ids", List.of(9, 4, 1), new int[36]).save(folder.resolve("ids"));
    Path config = config("deepseek_v3");
    moe("route", ids, "--config", config).assertRefuses("--layer-axis 0");
    moe("route", ids, "--layer-axis 0 --config", config).assertPrints("4 tokens in layers 3-11");
  }

  @Test
  void zerosInPlaceOfIdsGetANote() throws IOException {
    Path ids =
        new Tensors()
            .ints("ids", List.of(2, 2, 2), 0, 0, 1, 2, 0, 0, 2, 1)
            .save(folder.resolve("ids"));
    moe("route", ids, "--experts 4").assertPrints("twice in layer 0,");
  }

  @Test
  void aMissingOrSharedBiasIsRefused() throws IOException {
    Path config = config("deepseek_v3");
    moe("route", stack(9), "--layer-axis 1 --config", config)
        .assertRefuses("'*.e_score_correction_bias'");
    moe("route", stack(9), "--layer-axis 1 --config", config, "--bias", biasStack(3, 4))
        .assertRefuses("one bias for 9 layers");
    moe("route", stack(9), "--config", config, "--bias", biasStack(3, 4))
        .assertRefuses("say --layer-axis 1");
  }

  @Test
  void readsABiasFromAColumnOrANamedTensor() throws IOException {
    Path logits = named("layers.%d", 5, 6);
    Path column =
        Files.write(
            folder.resolve("bias.txt"),
            Arrays.stream(biases(5, 6)).mapToObj(Double::toString).toList());
    assertEachHasItsOwnBias(List.of(5), moe("route", logits, "--json --k 1 --bias", column));
    Path two =
        new Tensors()
            .floats("x", List.of(1, EXPERTS), biases(5, 6))
            .floats("y", List.of(EXPERTS), biases(6, 7))
            .save(folder.resolve("two.safetensors"));
    moe("route", logits, "--k 1 --bias", two).assertRefuses("--bias FILE:NAME");
    assertEachHasItsOwnBias(
        List.of(5), moe("route", logits, "--json --k 1 --bias", Path.of(two + ":x")));
  }

  @Test
  void anIndexCannotPointOutsideItsFolder() throws IOException {
    Path index =
        Files.writeString(
            folder.resolve("model.safetensors.index.json"),
            "{\"weight_map\": {\"expert_bias\": \"../x.safetensors\"}}");
    moe("route", stack(1), "--k 1 --bias", index).assertRefuses("not the name of a file beside it");
  }
}
