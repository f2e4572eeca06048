package io.moegating.cli.route;

import static io.moegating.cli.Run.moe;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.cli.Run;
import io.moegating.formats.internal.InputFile;
import io.moegating.formats.internal.Safetensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RouteCommandTest {
  private static final Path CASE = Run.ROOT.resolve("golden/cases/deepseek_v3");
  private static final Path INPUT = CASE.resolve("input.safetensors");
  private static final String RULES =
      "--k 8 --score sigmoid --groups 8 --groups-kept 4 --group-score top2sum --epsilon 1e-20 --scale 2.5";

  @TempDir Path folder;

  @Test
  void routesDeepSeekV3AsTheModelDoesOnEveryBackEnd() throws IOException {
    Path auto = folder.resolve("auto.safetensors");
    Path reference = folder.resolve("reference.safetensors");
    moe("route", INPUT, RULES, "-o", auto)
        .assertPrints("64 tokens", "with a bias", "busiest", "Time");
    moe("route", INPUT, RULES, "--backend reference -o", reference).assertPrints("reference");

    assertArrayEquals(Files.readAllBytes(reference), Files.readAllBytes(auto));
    Map<Integer, Float> expected = choices(CASE.resolve("expected.safetensors"));
    Map<Integer, Float> actual = choices(auto);
    assertEquals(expected.keySet(), actual.keySet());
    expected.forEach((pick, weight) -> assertEquals(weight, actual.get(pick), 1e-5));
  }

  /** From token and expert, as one number, to weight. */
  private static Map<Integer, Float> choices(Path file) throws IOException {
    try (InputFile in = InputFile.open(file)) {
      int[] ids = new Safetensors(in).tensor("indices").ints();
      float[] weights = new Safetensors(in).tensor("weights").floats();
      Map<Integer, Float> choices = new TreeMap<>();
      for (int i = 0; i < ids.length; i++) {
        choices.put(i / 8 * 256 + ids[i], weights[i]);
      }
      return choices;
    }
  }

  @Test
  void badInputGetsOneLineAndNoOutput() throws IOException {
    Path out = folder.resolve("out.safetensors");
    Path cut =
        Files.write(
            folder.resolve("cut.safetensors"), Arrays.copyOf(Files.readAllBytes(INPUT), 999));
    moe("route", cut, "--k 2 -o", out).assertRefuses(cut + ": tensor 'logits' is cut short");
    moe("route", folder.resolve("none"), "--k 2 -o", out).assertRefuses("none: no such file");
    moe("route", INPUT, "--k 300 -o", out).assertRefuses("k is 300, but must be 1 to 256");
    moe("route", INPUT, "--k 2 --groups 8 -o", out).assertRefuses("--groups-kept");
    moe("route", INPUT, "--k 2 --score tanh -o", out).assertRefuses("--score");
    moe("route", INPUT, "--k 2 -o", folder.resolve("no/folder.safetensors"))
        .assertRefuses("no such file");
    assertFalse(Files.exists(out));
  }

  @Test
  void neverWritesOverItsInput() throws IOException {
    Path copy = Files.copy(INPUT, folder.resolve("copy.safetensors"));
    moe("route", copy, "--k 2 -o", copy).assertRefuses("it is an input");
  }

  @Test
  void listsTheBackEnds() throws IOException {
    moe("backends").assertPrints("reference  available", "cpu ", "cuda ", "ascend ");
    JsonNode reference = moe("backends --json").json().at("/backends/1");
    assertEquals("reference", reference.get("backend").asText());
    assertTrue(reference.get("available").asBoolean());
  }
}
