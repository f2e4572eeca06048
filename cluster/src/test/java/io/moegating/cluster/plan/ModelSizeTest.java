package io.moegating.cluster.plan;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.moegating.formats.FileException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModelSizeTest {
  private static final Path ROOT = Path.of(System.getProperty("moe.root"));
  static final Path EXAMPLE = ROOT.resolve("examples/topologies/config.json");

  @Test
  void theExampleHasDeepSeekV3sSizesAndDeepEpsMessages() throws FileException {
    ModelSize model = ModelSize.read(EXAMPLE.getParent());
    assertEquals(671e9, model.parameters(), 0.5e9);
    assertEquals(58, model.expertLayers().size());
    assertEquals(7408, model.dispatchBytes());
    assertEquals(14_336, model.combineBytes());
    assertEquals(2 * model.expertBytes(), model.withWeightBits(16).expertBytes());
    assertEquals(14_352, model.withWeightBits(16).dispatchBytes());
  }

  /** Against the sizes by which the models are known. */
  @ParameterizedTest
  @CsvSource({
    "DeepSeek-V3, 671, 8",
    "DeepSeek-inference-671B, 671, 8",
    "DeepSeek-inference-236B, 236, 16",
    "DeepSeek-V4-Flash, 284, 4",
    "Kimi-K2.5, 1026, 4",
    "Mixtral-8x7B-v0.1, 46.7, 16",
    "Qwen3-30B-A3B, 30.5, 16",
    "Qwen3.5-35B-A3B, 35, 16",
    "dbrx-instruct-4bit, 132, 4",
    "gpt-oss-120b, 117, 4"
  })
  void countsTheParametersOfRealModels(String name, double billions, int bits)
      throws FileException {
    Path config = ROOT.resolve("../shared/data/configs/" + name + ".json");
    assumeTrue(Files.exists(config));
    ModelSize model = ModelSize.read(config);
    assertEquals(billions, model.parameters() / 1e9, 0.03 * billions);
    assertEquals(bits, model.precision().expertBits());
  }

  @ParameterizedTest
  @CsvSource({
    "'\"hidden_size\": 7168,', '', it lacks hidden_size",
    "7168, '\"wide\"', hidden_size must be a whole number",
    "7168, 1e12, hidden_size must be a whole number",
    "'\"num_hidden_layers\": 61,', '', it needs num_hidden_layers"
  })
  void refusesWithTheCause(String old, String changed, String cause, @TempDir Path folder)
      throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("c.json"), Files.readString(EXAMPLE).replace(old, changed));
    String message = assertThrows(FileException.class, () -> ModelSize.read(file)).getMessage();
    assertTrue(message.contains(cause), message);
  }
}
