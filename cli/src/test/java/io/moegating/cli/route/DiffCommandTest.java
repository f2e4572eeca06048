package io.moegating.cli.route;

import static io.moegating.cli.Run.moe;

import io.moegating.cli.Tensors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiffCommandTest {
  @TempDir Path folder;

  private Path ids(String name, List<Integer> shape, int... ids) throws IOException {
    return new Tensors().ints("ids", shape, ids).save(folder.resolve(name));
  }

  private Path token(String name, int first, int second, double... weights) throws IOException {
    return new Tensors()
        .ints("topk_ids", List.of(1, 2), first, second)
        .floats("topk_weights", List.of(1, 2), weights)
        .save(folder.resolve(name));
  }

  @Test
  void aTokenIsAMapFromExpertToWeight() throws IOException {
    Path a = token("a", 3, 5, 0.75, 0.25);
    moe("diff", a, token("b", 5, 3, 0.25, 0.75)).assertPrints("Same");
    moe("diff", a, token("b", 5, 3, 0.75, 0.25)).assertFinds("token 0: the same experts");
    moe("diff", a, token("b", 3, 5, 0.751, 0.249)).assertFinds("the same experts");
    moe("diff", a, token("b", 3, 5, 0.751, 0.249), "--tolerance 0.002").assertPrints("Same");
    moe("diff", a, token("b", 3, 5, Double.NaN, 0.25), "--tolerance 9").assertFinds("Different");
    moe("diff", a, ids("b", List.of(1, 3), 5, -1, 3))
        .assertPrints("Same", "one file or both have none");
    moe("diff", a, ids("b", List.of(1, 2), 3, 3)).assertFinds("repeats an expert");
    moe("diff", a, ids("b", List.of(1, 2), -1, -1)).assertFinds("B is padding");
    moe("diff", a, ids("b", List.of(2, 2), 3, 5, 1, 2)).assertFinds("A has 1 token and B has 2");
    moe("diff", a, folder.resolve("none")).assertRefuses("no such file");
  }

  @Test
  void namesTheFirstLayerAndItsTokens() throws IOException {
    Path a = ids("a", List.of(2, 3, 1), 0, 1, 2, 3, 4, 5);
    Path b = ids("b", List.of(2, 3, 1), 0, 1, 7, 3, 6, 5);
    moe("diff", a, b)
        .assertFinds(
            "First in layer 1", "layer 1, token 1: A has [4], B has [6]", "layer 2, token 0");
    moe("diff", a, ids("c", List.of(3, 2, 1), 0, 1, 2, 3, 4, 5)).assertRefuses("which is which");
  }

  @Test
  void eachFileMayKeepItsLayersInItsOwnWay() throws IOException {
    Path stacked = ids("stacked", List.of(2, 3, 1), 0, 1, 2, 3, 4, 5);
    Path served = ids("served", List.of(3, 2, 1), 0, 3, 1, 4, 2, 5);
    Path apart =
        new Tensors()
            .ints("ids.0", List.of(3, 1), 0, 1, 2)
            .ints("ids.1", List.of(3, 1), 3, 4, 5)
            .save(folder.resolve("apart"));
    moe("diff", apart, stacked, "--layer-axis 0")
        .assertPrints("Same: 3 tokens over 2 layers, or 6 pairs");
    moe("diff", served, stacked, "--b-layer-axis 0")
        .assertPrints("Same: 3 tokens over 2 layers, or 6 pairs");
    moe("diff", served, apart, "--b-layer-axis 0").assertRefuses("a tensor for each layer");
  }

  @Test
  void theLogitsTellATieFromAMistake() throws IOException {
    Path logits =
        new Tensors()
            .floats("logits", List.of(4, 3), 1, 1, 0, 1, 1.0000002, 0, 1, 2, 0, 1, 1, 5)
            .save(folder.resolve("logits"));
    Path a = ids("a", List.of(4, 1), 0, 0, 0, 0);
    Path b = ids("b", List.of(4, 1), 1, 1, 1, 1);
    moe("diff", a, b, "--k 1 --logits", logits)
        .assertFinds(
            "explains 2, which leaves 2",
            "an exact tie",
            "a near tie (gap 2.4e-07)",
            "agree with B (gap 1)",
            "agree with neither");
    moe("diff", a, b, "--k 1 --near-tie 0 --logits", logits).assertFinds("explains 1,");
  }

  /** Groups 1 and 2 tie for the second place. Only group 1 has an expert that can be chosen. */
  @Test
  void aTieBetweenGroupsExplainsExpertsThatAreFarApart() throws IOException {
    Path logits =
        new Tensors()
            .floats("logits", List.of(1, 6), new double[6])
            .floats("bias", List.of(6), 8, 3, 4, 0, 2, 2)
            .save(folder.resolve("logits"));
    String rules =
        "--k 2 --score sigmoid --groups 3 --groups-kept 2 --group-score top2sum --logits";
    Path a = ids("a", List.of(1, 2), 0, 2);
    moe("diff", a, ids("b", List.of(1, 2), 0, 1), rules, logits).assertFinds("an exact tie");
    moe("diff", a, ids("b", List.of(1, 2), 0, 4), rules, logits).assertFinds("agree with A");
  }
}
