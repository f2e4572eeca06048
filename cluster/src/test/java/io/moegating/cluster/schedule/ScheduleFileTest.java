package io.moegating.cluster.schedule;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.cluster.fabric.Collective;
import io.moegating.cluster.fabric.Topology;
import io.moegating.formats.FileException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScheduleFileTest {
  private static final Path EXAMPLES =
      Path.of(System.getProperty("moe.root"), "examples/schedules");
  private static final Path VERSION_1 = EXAMPLES.resolve("triangle-allreduce.json");
  private static final Scheduler DIRECT = Scheduler.create().withTimeLimit(Duration.ZERO);

  @TempDir Path folder;

  @Test
  void aScheduleComesBackAsItWasWritten() throws IOException {
    Path file = folder.resolve("schedule.json");
    for (int seed = 0; seed < 20; seed++) {
      Problem problem = RandomProblems.of(seed, 5);
      Solution solution = DIRECT.withChunks(3).solve(problem);
      ScheduleFile.write(problem, solution, file);
      Schedule read = ScheduleFile.read(file);
      assertEquals(solution.schedule().chunks(), read.chunks());
      assertEquals(starts(solution.schedule()), starts(read));
      assertEquals("valid", ScheduleChecker.check(problem, read).toString());
    }
  }

  private static List<Double> starts(Schedule schedule) {
    return schedule.sends().stream().map(Schedule.Send::startMicros).sorted().toList();
  }

  @Test
  void readsVersion1AlsoAsWindowsSavesIt() throws IOException {
    Problem problem =
        Problem.of(
            Topology.read(EXAMPLES.resolve("triangle.json")), Collective.ALLREDUCE, 3_000_000);
    Schedule schedule = ScheduleFile.read(VERSION_1);
    assertEquals("valid", ScheduleChecker.check(problem, schedule).toString());
    Path saved = folder.resolve("saved.json");
    Files.writeString(
        saved, Files.readString(VERSION_1).replace("\n", "\r\n"), StandardCharsets.UTF_16);
    assertEquals(schedule, ScheduleFile.read(saved));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "version": 1    | "version": 2          | format version 2
          "chunks"        | "pieces"              | no list of chunks
          "finish_us"     | "end"                 | finish_us is missing
          "start_us"      | "start"               | start_us is missing
          "adds": true    | "add": true           | unknown key 'add'
          "adds": true    | "adds": "yes"         | true or false
          "source": "all" | "source": -1          | source must be the number of a device
          "hops": \\[     | "hops": [7,           | a hop must be an object
          "bytes"         | "bytes": 1, "bytes"   | not valid JSON at line
          (?s)"hops".*    | "hops": [             | not valid JSON
          (?s).*          | []                    | not a schedule
          """)
  void namesWhatIsWrongWithAFile(String pattern, String replacement, String cause)
      throws IOException {
    Path file = folder.resolve("bad.json");
    Files.writeString(file, Files.readString(VERSION_1).replaceFirst(pattern, replacement));
    String message = assertThrows(FileException.class, () -> ScheduleFile.read(file)).getMessage();
    assertTrue(message.contains(cause), message);
  }

  @Test
  void writesNoScheduleThatFailsTheCheck() {
    Topology dgx1 = Topology.parse("dgx1");
    Solution solution = DIRECT.solve(Problem.of(dgx1, Collective.ALLGATHER, 800));
    Path file = folder.resolve("schedule.json");
    SchedulerTest.assertRefuses(
        "does not fit",
        () -> ScheduleFile.write(Problem.of(dgx1, Collective.ALLGATHER, 900), solution, file));
    assertFalse(Files.exists(file));
  }
}
