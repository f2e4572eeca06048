package io.moegating.fuzz;

import io.moegating.cluster.check.CheckReport.Measurement;
import io.moegating.cluster.check.FabricCheck;
import io.moegating.cluster.fabric.Collective;
import io.moegating.cluster.fabric.Description;
import io.moegating.cluster.fabric.FlowModel;
import io.moegating.cluster.fabric.Topology;
import io.moegating.cluster.fabric.Traffic;
import io.moegating.cluster.schedule.Problem;
import io.moegating.cluster.schedule.Schedule;
import io.moegating.cluster.schedule.ScheduleChecker;
import io.moegating.cluster.schedule.ScheduleFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What {@code moe fabric} and {@code moe schedule} read. */
final class Networks {
  private static final List<Collective> COLLECTIVES = List.of(Collective.values());
  private static final FlowModel TWO_LEAVES =
      FlowModel.builder(Topology.parse("leaf-spine:spines=2,leaves=2,servers-per-leaf=4"))
          .trials(0)
          .build();

  /** The network of examples/schedules/triangle-allreduce.json. */
  private static final Topology TRIANGLE =
      Samples.read("examples/schedules/triangle.json", Topology::read);

  private static final Pattern COUNT =
      Pattern.compile("(?<!cables=|\\d)\\d{1,6}(?=\\s*(?:[xX,]|$))");

  /** A few digits can ask for two million links, which is a long job, and no hang. */
  private static final int MOST_NODES = 300;

  private Networks() {}

  /** JSON; or a line in the grammar of --topology, and then a failure on each line. */
  static void topology(Input input) throws IOException {
    if (input.text().startsWith("{")) {
      use(Topology.read(input.savedAs("topology.json")), List.of(), input);
      return;
    }
    List<String> lines = List.of(input.text().split("\n", -1));
    List<String> rest = lines.subList(1, lines.size());
    if (productOfCounts(lines.get(0)) <= MOST_NODES) {
      use(Topology.parse(lines.get(0)), rest, input);
    }
  }

  private static double productOfCounts(String text) {
    return COUNT
        .matcher(text.strip())
        .results()
        .mapToDouble(count -> Math.max(1, Double.parseDouble(count.group())))
        .reduce(1, (one, other) -> one * other);
  }

  private static void use(Topology topology, List<String> failures, Input input) {
    if (topology.nodes().size() > MOST_NODES) {
      return;
    }
    Description.of(topology);
    FlowModel.Builder model = FlowModel.builder(topology).trials(0);
    failures.stream().filter(line -> !line.isEmpty()).forEach(model::fail);
    model.build().cost(input.oneOf(COLLECTIVES), 1 << 20);
    model.spareCubes(1).build().cost(input.oneOf(COLLECTIVES), 1 << 20);
  }

  static void traffic(Input input) throws IOException {
    TWO_LEAVES.cost(Traffic.read(input.savedAs("traffic")));
  }

  static void schedule(Input input) throws IOException {
    Schedule schedule = ScheduleFile.read(input.savedAs("schedule.json"));
    for (Collective collective : COLLECTIVES) {
      for (Problem.Queues queues : List.of(Problem.Queues.NONE, Problem.Queues.ALL)) {
        Problem problem = Problem.of(TRIANGLE, collective, 3_000_000).withQueues(queues);
        ScheduleChecker.check(problem, schedule);
      }
    }
  }

  /** Every line is offered to the readers of nccl-tests, hccl_test, ibstat and nvidia-smi. */
  static void logs(Input input) throws IOException {
    Path log = input.savedAs("output.txt");
    Collective collective = input.oneOf(COLLECTIVES);
    Path node = Samples.file("examples/two-nodes/node-a/ibstat.txt");
    FabricCheck check =
        input.oneOf(
            List.of(
                new FabricCheck().read(log),
                new FabricCheck().read(log).reference(log).read(node),
                new FabricCheck().read(collective, log).target(collective, 40),
                new FabricCheck().read(collective, log).nodes(2).gpusPerNode(8).rails(8, 400)));
    for (Measurement run : check.run().measurements()) {
      if (Stream.of(run.algbw(), run.busbw())
          .anyMatch(rate -> rate != null && !Double.isFinite(rate))) {
        throw new AssertionError("a report cannot print " + run);
      }
    }
  }
}
