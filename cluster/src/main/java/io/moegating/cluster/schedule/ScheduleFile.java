package io.moegating.cluster.schedule;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.moegating.cluster.schedule.Schedule.Chunk;
import io.moegating.cluster.schedule.Schedule.Send;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.Json;
import io.moegating.formats.internal.OutputFile;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A schedule as JSON: some facts about it, and then each chunk with its hops. */
public final class ScheduleFile {
  static final int VERSION = 1;
  static final String ALL = "all";

  private ScheduleFile() {}

  /**
   * Reads a schedule, whose sends are then in the file's order. It does not check it.
   *
   * @throws FileException if it is not a schedule, is of a newer version, or is over 2 GB
   */
  public static Schedule read(Path file) throws FileException {
    return ScheduleReader.read(file);
  }

  /**
   * Writes a file, whole or not at all.
   *
   * @throws IllegalArgumentException if the solution is not valid for the problem
   */
  public static void write(Problem problem, Solution solution, Path file) throws FileException {
    ScheduleChecker.Verdict verdict = ScheduleChecker.check(problem, solution.schedule());
    if (!verdict.isValid()) {
      throw new IllegalArgumentException("the schedule does not fit the problem: " + verdict);
    }
    try (OutputFile output = OutputFile.create(file)) {
      try (Writer out = new OutputStreamWriter(output.stream(), StandardCharsets.UTF_8)) {
        out.write("{\n");
        for (var fact : facts(problem, solution).properties()) {
          out.write("  \"" + fact.getKey() + "\": " + fact.getValue() + ",\n");
        }
        writeChunks(solution.schedule(), out);
        out.write("}\n");
      }
      output.commit();
    } catch (IOException e) {
      throw new FileException(file, e);
    }
  }

  private static ObjectNode facts(Problem problem, Solution solution) {
    ObjectNode facts =
        Json.object()
            .put("version", VERSION)
            .put("topology", problem.topology().name())
            .put("collective", problem.collective().name().toLowerCase(Locale.ROOT))
            .put("size_bytes", problem.traffic().isPresent() ? null : problem.bytes())
            .put("queues", problem.queues().name().toLowerCase(Locale.ROOT))
            .put("switches_copy", problem.switchesCopy())
            .put("finish_us", solution.finishMicros())
            .put("bound_us", solution.boundMicros());
    ArrayNode names = facts.putArray("nodes");
    problem.topology().nodes().forEach(node -> names.add(node.name()));
    return facts;
  }

  /** A line for each hop, so that a large file can be searched and compared. */
  private static void writeChunks(Schedule schedule, Writer out) throws IOException {
    List<List<Send>> hops =
        Stream.<List<Send>>generate(ArrayList::new).limit(schedule.chunks().size()).toList();
    int[] placeInChunk = new int[schedule.sends().size()];
    for (int index = 0; index < placeInChunk.length; index++) {
      Send send = schedule.sends().get(index);
      placeInChunk[index] = hops.get(send.chunk()).size();
      hops.get(send.chunk()).add(send);
    }
    out.write("  \"chunks\": [");
    for (int number = 0; number < hops.size(); number++) {
      Chunk chunk = schedule.chunks().get(number);
      out.write(number == 0 ? "\n" : ",\n");
      out.write("    {\"source\": " + device(chunk.source()));
      out.write(", \"target\": " + device(chunk.target()));
      out.write(", \"bytes\": " + plain(chunk.bytes()) + ", \"hops\": [");
      String separator = "\n";
      for (Send send : hops.get(number)) {
        out.write(separator + "      " + hop(send, placeInChunk));
        separator = ",\n";
      }
      out.write("]}");
    }
    out.write("\n  ]\n");
  }

  private static String hop(Send send, int[] placeInChunk) {
    return ("{\"from\": " + send.from() + ", \"to\": " + send.to())
        + (", \"start_us\": " + plain(send.startMicros()))
        + (send.feed() == Send.HELD ? "" : ", \"feed\": " + placeInChunk[send.feed()])
        + (send.adds() ? ", \"adds\": true}" : "}");
  }

  private static String device(int device) {
    return device == Chunk.ALL ? '"' + ALL + '"' : Integer.toString(device);
  }

  private static String plain(double value) {
    return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }
}
