package io.moegating.golden;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.moegating.GateSpec;
import io.moegating.formats.ModelConfigFile;
import io.moegating.models.LayerKind;
import io.moegating.models.ModelRouter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ModelConfigsTest {
  private static final Path PUBLISHED =
      GoldenFiles.ROOT.resolve("../../shared/data/configs").normalize();

  static List<GoldenFiles.Case> cases() throws IOException {
    return GoldenFiles.modelCases();
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("cases")
  void aCasesConfigGivesTheRulesThatItWasMadeWith(GoldenFiles.Case golden) throws IOException {
    ModelRouter model = ModelConfigFile.read(GoldenFiles.ROOT.resolve("cases/" + golden.name()));
    assertEquals(golden.batch().spec, model.spec(), golden.name());
    assertEquals(golden.batch().bias != null, model.needsBias(), golden.name());
  }

  /** DeepSeek's own code differs from the golden cases in adding no epsilon. */
  @ParameterizedTest
  @CsvSource({
    "DeepSeek-V3, deepseek_v3, 61, 58",
    "DeepSeek-V4-Flash, deepseek_v4_flash, 43, 40",
    "DeepSeek-inference-236B, deepseek_v2, 60, 59",
    "DeepSeek-inference-671B, deepseek_v3, 61, 58",
    "Kimi-K2.5, kimi_k2, 61, 60",
    "Mixtral-8x7B-v0.1, mixtral_8x7b, 32, 32",
    "Qwen3-30B-A3B, qwen3_30b, 48, 48",
    "Qwen3.5-35B-A3B, qwen3_5_35b, 40, 40",
    "dbrx-instruct-4bit, dbrx, 40, 40",
    "gpt-oss-120b, gpt_oss_120b, 36, 36"
  })
  void aPublishedConfigGivesItsModelsGate(String file, String name, int layers, int routed)
      throws IOException {
    assumeTrue(Files.isDirectory(PUBLISHED), "the published configs are not here");
    ModelRouter model = ModelConfigFile.read(PUBLISHED.resolve(file + ".json"));
    Batch golden = GoldenFiles.modelCase(GoldenFiles.ROOT.resolve("cases/" + name)).batch();
    GateSpec expected =
        file.contains("inference") ? golden.spec.toBuilder().epsilon(0).build() : golden.spec;
    assertEquals(expected, model.spec());
    assertEquals(golden.bias != null, model.needsBias());
    assertEquals(layers, model.layerCount().orElseThrow());
    assertEquals(routed, model.layers(LayerKind.ROUTED).size());
  }
}
