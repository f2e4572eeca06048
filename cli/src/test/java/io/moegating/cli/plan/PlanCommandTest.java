package io.moegating.cli.plan;

import static io.moegating.cli.Run.moe;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.Backend;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PlanCommandTest {
  private static final String SHAPE = "--tokens 100003 --experts 256 --k 8";

  @TempDir Path folder;

  @Test
  void explainsEveryCandidateAndSaysThatItPredicts() {
    moe("plan --hardware ascend-910b2", SHAPE)
        .assertPrints("(chosen)", "rejected: ", "hierarchical", "has never been measured");
  }

  @Test
  void theJsonHasTheShards() throws IOException {
    JsonNode plan = moe("plan --hardware ascend-910b-nominal --json", SHAPE).json();
    assertEquals("tokens", plan.get("strategy").textValue());
    assertTrue(plan.get("scratch_bytes").longValue() > 0);
    assertTrue(plan.at("/predicted/time_us").doubleValue() > 1);
    assertEquals(32, plan.get("shards").size());
    assertEquals(
        "{\"token_start\":3126,\"tokens\":3126,\"expert_start\":0,\"experts\":256}",
        plan.get("shards").get(1).toString());
  }

  @Test
  void plansForAUsersOwnHardware() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("mine.json"), "{\"base\": \"ascend-910b4\", \"cores\": 3}");
    assertEquals(3, moe("plan --json --hardware", file, SHAPE).json().get("shards").size());
  }

  @Test
  void refusesWhatItCannotPlan() throws IOException {
    moe("plan --hardware tpu", SHAPE).assertRefuses("must be one of");
    moe("plan --tokens 0 --experts 8 --k 2").assertRefuses("tokens is 0");
    Path file =
        Files.writeString(
            folder.resolve("tiny.json"), "{\"base\": \"ascend-910b4\", \"scratch_bytes\": 99}");
    moe("plan --hardware", file, SHAPE).assertRefuses("bytes of scratch");
  }

  @Test
  void calibrateSavesAProfileThatPlanUses() {
    assumeTrue(Backend.CPU.status().available());
    Path file = folder.resolve("host.json");
    moe("calibrate --time 100ms -o", file).assertPrints("once fitted");
    moe("plan --hardware", file, SHAPE).assertPrints("fitted to");
  }
}
