package io.moegating.cli.route;

import static io.moegating.cli.Run.moe;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.cli.Run;
import io.moegating.cli.Tensors;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The files of trainers and servers, which make_engine_samples.py wrote. All hold one routing. */
class EngineFilesTest {
  private static final Path SAMPLES = Run.ROOT.resolve("formats/src/test/samples");
  private static final Path LOGITS = SAMPLES.resolve("torch/tuple.pt");
  private static final Path GGUF = SAMPLES.resolve("gguf/model.gguf");

  @TempDir Path folder;
  private Path config;

  @BeforeEach
  void writeConfig() throws IOException {
    config = config("mixtral", "");
  }

  private Path config(String type, String keys) throws IOException {
    return Files.writeString(
        folder.resolve(type + ".json"),
        """
        {"model_type": "%s", "num_experts": 8, "num_experts_per_tok": 2, "num_hidden_layers": 3, "num_dense_layers": 1%s}
        """
            .formatted(type, keys));
  }

  private Run diffWith(String json) throws IOException {
    return moe(
        "diff",
        LOGITS,
        Files.writeString(folder.resolve("response.json"), json),
        "--config",
        config);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "torch/ids-uint8.pt",
        "torch/ids-uint16.pt",
        "torch/ids-flat.pt",
        "torch/ids-batch.pt",
        "torch/ids-samples.pt",
        "torch/megatron.pt",
        "torch/model-output.pt",
        "responses/sglang-generate.jsonl",
        "responses/sglang-batch.json",
        "responses/sglang-chat.jsonl",
        "responses/vllm-choices.json",
        "responses/vllm-lists.jsonl"
      })
  void eachHoldsTheRoutingOfTheLogits(String sample) {
    moe("diff", LOGITS, SAMPLES.resolve(sample), "--config", config)
        .assertPrints("Same: 6 tokens over 2 layers");
  }

  @Test
  void megatronsProbabilitiesAreItsWeights() {
    Path maps = SAMPLES.resolve("torch/megatron.pt");
    moe("diff", LOGITS, maps, "--config", config).assertPrints("weights  within");
    moe("diff", LOGITS, maps, "--no-renormalize --config", config)
        .assertFinds("differ by more than the tolerance of 1e-05 in 12 ");
    moe("route", maps, "--ids --experts 9").assertRefuses("a boolean for each of the 9 experts");
  }

  @Test
  void flatIdsTakeTheirShapeFromTheConfigOrTheFlags() throws IOException {
    Path flat = SAMPLES.resolve("responses/sglang-generate.jsonl");
    moe("route", flat, "--experts 8").assertRefuses("give the model's --config for its shape");
    moe("route", flat, "--experts 8 --k 2 --layers 0-2").assertPrints("6 tokens in layers 0-2");
    moe("route", flat, "--experts 8 --k 2 --layers 0-4")
        .assertRefuses("no whole tokens of 5 layers");
    Path oneToken = new Tensors().ints("ids", List.of(2), 3, 5).save(folder.resolve("one"));
    moe("route", oneToken, "--config", config).assertPrints("1 token: ids");
  }

  @Test
  void aResponseMayBeInUtf16AndHaveComments() throws IOException {
    String lines = Files.readString(SAMPLES.resolve("responses/sglang-chat.jsonl"));
    Path wide =
        Files.writeString(
            folder.resolve("wide.json"),
            "\ufeff// two requests\n" + lines,
            StandardCharsets.UTF_16LE);
    moe("diff", LOGITS, wide, "--config", config).assertPrints("Same");
  }

  @Test
  void aWrongResponseSaysWhatIsWrong() throws IOException {
    diffWith("{\"choices\": [{\"routed_experts\": null}]}")
        .assertRefuses("--enable-return-routed-experts");
    diffWith("{}\n{\"routed_experts\": \"a?b!\"}")
        .assertRefuses("on line 2 are text that is not base64");
    diffWith("{\"routed_experts\": \"AAA=\"}").assertRefuses("neither int32 nor an .npy file");
    diffWith("{\"routed_experts\": [[[1, 2]], [[1]]]}").assertRefuses("lists of different lengths");
    diffWith("{\"routed_experts\": [[[1.5]]]}").assertRefuses("whole numbers");
    diffWith("{\"routed_experts\": [[[1]]]}{\"routed_experts\": [[[1, 2]]]}")
        .assertRefuses("in another");
    diffWith(
            "{\"prompt_routed_experts\": [1], \"choices\": ["
                + "{\"routed_experts\": []},".repeat(4097)
                + "]}")
        .assertRefuses("limit of 4,096 completions");
    diffWith("{\"routed_experts\": [[[1").assertRefuses("not valid JSON");
  }

  @Test
  void aResponseWithNoIdsKeepsItsPlace() throws IOException {
    String lines = Files.readString(SAMPLES.resolve("responses/sglang-chat.jsonl"));
    JsonNode sequences =
        moe(
                "diff",
                LOGITS,
                Files.writeString(folder.resolve("r.jsonl"), "{\"error\": 1}\n" + lines),
                "--json --config",
                config)
            .json()
            .get("sequences");
    assertEquals("[0, 4, 2]", sequences.findValuesAsText("tokens").toString());
  }

  @Test
  void placeReadsTheRecordingOfSglangForAnyModel() throws IOException {
    moe(
            "place",
            SAMPLES.resolve("torch/sglang-load.pt"),
            "--devices 2 --slots 8 --config",
            config("phimoe", ""))
        .assertPrints("2 layers of 8 experts", "added up its 2 steps");
  }

  @Test
  void countingAsksNothingAboutTheGate() throws IOException {
    Path ids = SAMPLES.resolve("torch/ids-uint8.pt");
    Path misfit = config("phimoe", "");
    moe("route", ids, "--config", misfit).assertPrints("6 tokens in layers 1-2");
    moe("diff", ids, ids, "--config", misfit).assertPrints("Same");
    moe("route", LOGITS, "--score softmax --renormalize --no-bias --config", misfit)
        .assertRefuses("sparsemixer");
  }

  @Test
  void flagsSettleWhatAnUnknownTypeLeavesInDoubt() throws IOException {
    Path unknown =
        config("newcomer", ", \"n_group\": 4, \"topk_group\": 2, \"router_temperature\": 2");
    moe("route", LOGITS, "--score sigmoid --config", unknown)
        .assertRefuses("do not say whether it renormalises");
    moe("route", LOGITS, "--score sigmoid --renormalize --no-bias --config", unknown)
        .assertRefuses("do not say how it rates groups (topk_method); settle that with");
    moe(
            "route",
            LOGITS,
            "--score sigmoid --no-renormalize --no-bias --group-score max --config",
            unknown)
        .assertPrints(
            "layers 1-2: top 2 of 8, sigmoid, 2 of 4 groups by max, not renormalised",
            "ignore its router_temperature");
    moe(
            "route",
            LOGITS,
            "--score sigmoid --renormalize --groups 1 --bias",
            GGUF,
            "--config",
            unknown)
        .assertPrints("sigmoid, renormalised", "with a bias");
  }

  @Test
  void aDisputedKeyIsNoted() throws IOException {
    moe("route", LOGITS, "--config", config("deepseek_v2", ", \"norm_topk_prob\": true"))
        .assertPrints("norm_topk_prob is true, on which engines differ");
  }

  @Test
  void gemmaIsRoutedWithANoteOnItsWeights() throws IOException {
    moe("route", LOGITS, "--config", config("gemma4", "")).assertPrints("per_expert_scale");
  }

  @Test
  void probabilitiesAreNoted() throws IOException {
    Path table =
        Files.writeString(folder.resolve("p.csv"), "0.70,0.20,0.10\n0,0,0\n0.25,0.5,0.25\n");
    moe("route", table, "--k 2").assertPrints("look like probabilities");
    Files.writeString(table, "0.70,0.20,0.10\n1.25,-0.5,0.25\n");
    assertFalse(moe("route", table, "--k 2").assertPrints().out().contains("probabilities"));
  }

  /**
   * Its routers pass on the first 8 of 32 inputs, mirrored in layer 2, and each bias favours one
   * expert.
   */
  @ParameterizedTest
  @ValueSource(strings = {"model.gguf", "split-00001-of-00002.gguf", "split-00002-of-00002.gguf"})
  void ggufGivesTheConfigTheBiasAndTheRouter(String name) throws IOException {
    Path model = SAMPLES.resolve("gguf/" + name);
    double[] hidden = new double[32];
    hidden[3] = 1;
    Path input =
        new Tensors()
            .floats("layers.1.hidden", List.of(1, 32), hidden)
            .floats("layers.2.hidden", List.of(1, 32), hidden)
            .save(folder.resolve("hidden"));
    JsonNode routed =
        moe("route", input, "--json --config", model, "--bias", model, "--router-weights", model)
            .json();
    JsonNode first = routed.at("/layers/0/first_tokens/0");
    assertEquals("[1,3]", first.get("experts").toString());
    assertEquals("[2,4]", routed.at("/layers/1/first_tokens/0/experts").toString());
    assertEquals(
        2.5 * 0.5 / (0.5 + 1 / (1 + Math.exp(-1))), first.at("/weights/0").asDouble(), 1e-6);
  }

  @Test
  void aQuantisedRouterIsRefusedByName() throws IOException {
    Path model = SAMPLES.resolve("gguf/quantised.gguf");
    Path input =
        new Tensors()
            .floats("layers.1.hidden", List.of(1, 32), new double[32])
            .save(folder.resolve("hidden"));
    moe("route", input, "--config", model, "--router-weights", model)
        .assertRefuses("'blk.1.ffn_gate_inp.weight' is quantised as Q8_0");
    moe("route", LOGITS, "--config", model, "--bias", model).assertPrints("with a bias");
  }

  @Test
  void theStartOfAGgufFileIsEnoughForItsConfig() throws IOException {
    Path start =
        Files.write(folder.resolve("start.gguf"), Arrays.copyOf(Files.readAllBytes(GGUF), 800));
    moe("route", LOGITS, "--no-bias --config", start)
        .assertPrints("layers 1-2", "sigmoid", "scale 2.5");
    moe("route", LOGITS, "--config", start, "--bias", start).assertRefuses("is cut short");
  }
}
