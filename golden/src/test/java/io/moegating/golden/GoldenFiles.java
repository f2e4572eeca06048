package io.moegating.golden;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.EpsilonMode;
import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.ScoreFunction;
import io.moegating.formats.internal.InputFile;
import io.moegating.formats.internal.Json;
import io.moegating.formats.internal.Safetensors;
import io.moegating.formats.internal.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Reads the cases described in golden/README.md. */
final class GoldenFiles {
  static final Path ROOT = Path.of(System.getProperty("moe.root"), "golden");

  /** An input and its right answer. An edge case has no margins: its ids are exact. */
  @SuppressWarnings("ArrayRecordComponent")
  record Case(String name, Batch batch, int[] ids, float[] weights, float[] margins) {}

  private GoldenFiles() {}

  static List<Case> modelCases() throws IOException {
    List<Case> cases = new ArrayList<>();
    try (Stream<Path> folders = Files.list(ROOT.resolve("cases"))) {
      for (Path folder : folders.sorted().toList()) {
        cases.add(modelCase(folder));
      }
    }
    return cases;
  }

  static Case modelCase(Path folder) throws IOException {
    JsonNode about = Json.read(folder.resolve("case.json"));
    try (InputFile inputFile = InputFile.open(folder.resolve("input.safetensors"));
        InputFile expectedFile = InputFile.open(folder.resolve("expected.safetensors"))) {
      Safetensors input = new Safetensors(inputFile);
      Safetensors expected = new Safetensors(expectedFile);
      Tensor logits = input.tensor("logits");
      Batch batch =
          new Batch(
              specOf(about, about.get("experts").intValue()),
              logits.type().logitType().orElseThrow(),
              logits.bytes(),
              input.has("bias") ? input.tensor("bias").floats() : null);
      return new Case(
          folder.getFileName().toString(),
          batch,
          expected.tensor("indices").ints(),
          expected.tensor("weights").floats(),
          expected.tensor("margin").floats());
    }
  }

  static List<Case> edgeCases() throws IOException {
    List<Case> cases = new ArrayList<>();
    for (JsonNode json : Json.read(ROOT.resolve("edge-cases.json"))) {
      float[] logits = floats(json.get("logits"));
      float[] bias = json.has("bias") ? floats(json.get("bias")) : null;
      cases.add(
          new Case(
              json.get("name").textValue(),
              Batch.of(specOf(json.get("spec"), logits.length), logits, bias),
              json.get("indices").valueStream().mapToInt(JsonNode::intValue).toArray(),
              floats(json.get("weights")),
              null));
    }
    return cases;
  }

  private static GateSpec specOf(JsonNode json, int experts) {
    boolean byTwo = json.path("group_score").asText().equals("top2sum");
    return GateSpec.builder(experts, json.get("k").intValue())
        .score(ScoreFunction.valueOf(upper(json.path("score").asText("softmax"))))
        .groups(
            json.path("groups").asInt(1),
            json.path("groups_kept").asInt(1),
            byTwo ? GroupScore.TOP2SUM : GroupScore.MAX)
        .renormalize(json.path("renormalize").asBoolean(true))
        .epsilon((float) json.path("epsilon").asDouble(0))
        .epsilonMode(EpsilonMode.valueOf(upper(json.path("epsilon_mode").asText("add"))))
        .scale((float) json.path("scale").asDouble(1))
        .build();
  }

  private static String upper(String text) {
    return text.toUpperCase(Locale.ROOT);
  }

  private static float[] floats(JsonNode array) {
    float[] values = new float[array.size()];
    for (int i = 0; i < values.length; i++) {
      String text = array.get(i).asText();
      values[i] = Float.parseFloat(text.replace("inf", "Infinity").replace("nan", "NaN"));
    }
    return values;
  }
}
