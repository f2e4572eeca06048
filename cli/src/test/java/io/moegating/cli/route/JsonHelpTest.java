package io.moegating.cli.route;

import static io.moegating.cli.Run.moe;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.cli.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A command's help quotes each key that its JSON can have, and no other. */
class JsonHelpTest {
  private static final Pattern QUOTED = Pattern.compile("\"(\\w+)\"");

  @TempDir Path folder;

  @Test
  void route() throws IOException {
    Path layer = Run.ROOT.resolve("golden/hidden/qwen3_30b/input.safetensors");
    Path report = folder.resolve("report.html");
    assertHelpNamesTheKeys(
        "route", moe("route", layer, "--router-weights", layer, "--k 8 --json --report", report));
  }

  @Test
  void diff() throws IOException {
    Path example = Run.ROOT.resolve("examples/mismatch");
    Path logits = example.resolve("trainer.pt");
    Path right = folder.resolve("right.npz");
    Path wrong = folder.resolve("wrong.npz");
    moe("route", logits, "--config", example, "-o", right).assertPrints();
    moe("route", logits, "--config", example, "--no-bias --scale 1 -o", wrong).assertPrints();
    assertHelpNamesTheKeys(
        "diff",
        moe(
            "diff",
            right,
            wrong,
            "--json --config",
            example,
            "--logits",
            logits,
            "--b-logits",
            logits));
  }

  @Test
  void backends() throws IOException {
    assertHelpNamesTheKeys("backends", moe("backends --json"));
  }

  private static void assertHelpNamesTheKeys(String command, Run run) throws IOException {
    Set<String> printed = new TreeSet<>();
    addKeys(run.findings(), printed);
    Set<String> named = new TreeSet<>();
    QUOTED.matcher(moe(command, "--help").out()).results().forEach(key -> named.add(key.group(1)));
    assertEquals(printed, named);
  }

  private static void addKeys(JsonNode json, Set<String> keys) {
    json.fieldNames().forEachRemaining(keys::add);
    json.forEach(member -> addKeys(member, keys));
  }
}
