package io.moegating.cli.route;

import static io.moegating.cli.Run.moe;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.cli.Run;
import io.moegating.cli.Tensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rates, limits and causes. */
class DiffFindingsTest {
  private static final int TOKENS = 400;
  private static final int EXPERTS = 16;
  private static final String RULES =
      "--k 4 --score sigmoid --groups 4 --groups-kept 2 --group-score top2sum";

  private final Random random = new Random(22);
  private final double[] logits = random.doubles(TOKENS * EXPERTS, -2, 2).toArray();
  private final double[] bias = random.doubles(EXPERTS, 8, 8.3).toArray();

  @TempDir Path folder;

  private Path dump(String name, double[] values, double[] biases) throws IOException {
    return new Tensors()
        .floats("logits", List.of(TOKENS, EXPERTS), values)
        .floats("bias", List.of(EXPERTS), biases)
        .save(folder.resolve(name));
  }

  private Path routed(Path dump, String rules) {
    Path ids = folder.resolve(dump.getFileName() + ".npz");
    moe("route", dump, rules, "-o", ids).assertPrints();
    return ids;
  }

  private static double[] changed(double[] values, DoubleUnaryOperator change) {
    return Arrays.stream(values).map(change).toArray();
  }

  private double[] drifted() {
    return changed(logits, logit -> logit + 0.1 * random.nextGaussian());
  }

  /** Two sequences of three tokens in three layers, with k = 1. */
  private Path batch(String name, int... changedPairs) throws IOException {
    int[] ids = new int[18];
    Arrays.stream(changedPairs).forEach(pair -> ids[pair] = 1);
    return new Tensors().ints("ids", List.of(2, 3, 3, 1), ids).save(folder.resolve(name));
  }

  @Test
  void countsTokensAndPairsByLayerAndSequence() throws IOException {
    Path partings = folder.resolve("partings.csv");
    Path a = batch("a");
    Path b = batch("b", 1, 2, 5, 17);
    moe("diff", a, b, "--partings", partings)
        .assertFinds("Different: 3 of 6 tokens (50%), in 4 of 18 pairs of token and layer (22.2%)");
    assertEquals(
        List.of(
            "sequence,position,token,b_token,first_layer", "0,0,0,0,1", "0,1,1,1,2", "1,2,5,5,2"),
        Files.readAllLines(partings));
    JsonNode json = moe("diff", a, b, "--json").findings();
    assertEquals("[0, 1, 2]", json.get("layers").findValuesAsText("first_partings").toString());
    assertEquals(0.5, json.at("/layers/2/rate").asDouble());
    assertEquals("[3, 1]", json.get("sequences").findValuesAsText("differing_pairs").toString());
    assertEquals("[1, 2]", json.get("sequences").findValuesAsText("first_layer").toString());
  }

  @Test
  void limitsDecideTheExitStatus() throws IOException {
    Path a = batch("a");
    Path b = batch("b", 1, 2, 5, 17);
    moe("diff", a, b, "--max-rate 25%").assertPrints("Different", "Passed");
    moe("diff", a, b, "--max-rate 0.2").assertFinds("Failed: 22.2% of the pairs differ");
    moe("diff", a, b, "--max-layer-rate 50%").assertPrints("Passed");
    moe("diff", a, b, "--max-rate 25% --max-layer-rate 40%").assertFinds("50% of layer 2");
    moe("diff", a, b, "--max-rate 5").assertRefuses("must be 0 to 1");
    moe("diff", a, b, "--ignore-ties").assertRefuses("needs logits");
    Path shorter =
        new Tensors().ints("ids", List.of(5, 3, 1), new int[15]).save(folder.resolve("shorter"));
    moe("diff", a, shorter, "--max-rate 100%")
        .assertFinds("do not hold the same layers and tokens");

    Path tied = Files.writeString(folder.resolve("tied.csv"), "0.5,0.5,-1\n");
    Path second = new Tensors().ints("ids", List.of(1, 1), 1).save(folder.resolve("second"));
    moe("diff", tied, second, "--k 1").assertFinds("an exact tie");
    moe("diff", tied, second, "--k 1 --ignore-ties").assertPrints("Passed");
  }

  @ParameterizedTest
  @CsvSource({
    "--k 4 --score sigmoid --groups 4 --groups-kept 2 --group-score top2sum --no-bias, it had no bias",
    "--k 4 --score sigmoid, it had no groups",
    "--k 4 --score sigmoid --groups 4 --groups-kept 3 --group-score top2sum, it kept 3 groups",
    "--k 4 --score sigmoid --groups 4 --groups-kept 2, it rated groups by max",
    "--k 4 --groups 4 --groups-kept 2 --group-score top2sum, it scored by softmax"
  })
  void aChangedRuleIsNamed(String changedRules, String cause) throws IOException {
    Path dump = dump("dump", logits, bias);
    Path strayed = routed(dump, changedRules);
    moe("diff", dump, strayed, RULES).assertFinds("B routes as if " + cause, "with that change 0");
    moe("diff", strayed, dump, RULES).assertFinds("A routes as if " + cause);
  }

  /** From 8 to 16, bfloat16 has steps of a sixteenth. */
  @Test
  void aRoundedBiasIsNamed() throws IOException {
    Path strayed =
        routed(dump("rounded", logits, changed(bias, value -> Math.rint(value * 16) / 16)), RULES);
    moe("diff", dump("dump", logits, bias), strayed, RULES)
        .assertFinds("its bias were rounded to bfloat16");
  }

  @Test
  void logitsThatDriftAreBlamedOnNoRule() throws IOException {
    Path strayed = routed(dump("drifted", drifted(), bias), RULES);
    moe("diff", dump("dump", logits, bias), strayed, RULES)
        .assertFinds("No cause found", "--b-logits");
  }

  @Test
  void twoFilesOfLogitsSayHowFarApartTheyAreAndWhatThatExplains() throws IOException {
    double[] drifted = drifted();
    Path a = dump("a", logits, bias);
    Path b = dump("b", drifted, bias);
    JsonNode layer = moe("diff", a, b, RULES, "--json").findings().at("/layers/0");
    double[] gaps =
        IntStream.range(0, logits.length)
            .mapToDouble(at -> Math.abs(logits[at] - drifted[at]))
            .toArray();
    assertEquals(
        Arrays.stream(gaps).max().orElseThrow(),
        layer.at("/logits_apart/largest").asDouble(),
        1e-6);
    assertEquals(
        Math.sqrt(Arrays.stream(gaps).map(gap -> gap * gap).average().orElseThrow()),
        layer.at("/logits_apart/rms").asDouble(),
        1e-6);
    int flips = layer.get("other_experts").asInt();
    assertTrue(flips > 20, layer.toString());
    assertEquals(flips, layer.get("from_logits").asInt() + layer.get("near_ties").asInt());

    moe("diff", routed(a, RULES), routed(b, RULES), RULES, "--logits", a, "--b-logits", b)
        .assertFinds("which leaves 0", "each follows its own logits");
    moe(
            "diff",
            routed(a, RULES),
            routed(b, RULES + " --no-bias"),
            RULES,
            "--logits",
            a,
            "--b-logits",
            b)
        .assertFinds("B goes against its own logits", "B routes as if it had no bias");
  }

  @Test
  void differentBiasesAreNotBlamedOnTheLogits() throws IOException {
    Path a = dump("a", logits, bias);
    Path b = dump("b", logits, new double[EXPERTS]);
    Path idsOfA = routed(a, RULES);
    Path idsOfB = routed(b, RULES);
    for (Run run :
        List.of(
            moe("diff", a, b, RULES, "--json"),
            moe("diff", idsOfA, idsOfB, RULES, "--logits", a, "--b-logits", b, "--json"),
            moe("diff", idsOfB, idsOfA, RULES, "--logits", b, "--b-logits", a, "--json"))) {
      JsonNode layer = run.findings().at("/layers/0");
      assertEquals(0, layer.get("from_logits").asInt());
      assertEquals(
          layer.get("other_experts").asInt(),
          layer.get("from_bias").asInt() + layer.get("near_ties").asInt());
    }
    moe("diff", a, b, RULES)
        .assertFinds("Cause: B's bias is all zeros", "each follows its own bias");
  }

  @Test
  void aFewEarlyDifferencesDoNotHideTheLayerAtFault() throws IOException {
    moe("diff", batch("a"), batch("b", 0, 4, 7, 10, 13, 16))
        .assertFinds("First in layer 0", "Many more tokens part in layer 1: 5, against at most 1");
    assertFalse(moe("diff", batch("a"), batch("b", 0, 4, 7)).out().contains("Many more"));

    double[] rounded = changed(bias, value -> Math.rint(value * 64) / 64);
    Path a = twoLayers("a", bias, bias);
    Path b = twoLayers("b", rounded, new double[EXPERTS]);
    moe("diff", a, b, RULES)
        .assertFinds(
            "Look first at the bias in layer 1", "Cause in layer 1: B's bias is all zeros");
    moe(
            "diff",
            a,
            twoLayers("rounded", bias, changed(bias, value -> Math.rint(value * 16) / 16)),
            RULES)
        .assertFinds("Look first at the bias in layer 1", "B's bias is A's rounded to bfloat16");
  }

  private Path twoLayers(String name, double[] firstBias, double[] secondBias) throws IOException {
    return new Tensors()
        .floats("layers.0.logits", List.of(TOKENS, EXPERTS), logits)
        .floats("layers.1.logits", List.of(TOKENS, EXPERTS), logits)
        .floats("layers.0.expert_bias", List.of(EXPERTS), firstBias)
        .floats("layers.1.expert_bias", List.of(EXPERTS), secondBias)
        .save(folder.resolve(name));
  }

  @Test
  void thePageShowsEachDifferenceAndKeepsNamesAsText() throws IOException {
    Path report = folder.resolve("report.html");
    moe("diff", batch("a&b"), batch("b", 1, 17), "--report", report).assertFinds();
    String page = Files.readString(report);
    for (String part :
        List.of(
            "a&amp;b and b",
            "layer 1: 1 of 1 token from 0 on",
            "layer 2: 1 of 1 token from 5 on")) {
      assertTrue(page.contains(part), part);
    }
    moe("diff", batch("a"), batch("b"), "--report", folder.resolve("a"))
        .assertRefuses("it is an input");
  }
}
