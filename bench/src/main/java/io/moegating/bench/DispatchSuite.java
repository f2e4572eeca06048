package io.moegating.bench;

import io.moegating.Backend;
import io.moegating.bench.DispatchBenchmark.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.openjdk.jmh.util.ListStatistics;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs {@link DispatchBenchmark} under JMH, each step in a JVM of its own. */
@Command(
    name = "dispatch",
    mixinStandardHelpOptions = true,
    description = "Time the serving and training steps beside the gate, on DeepSeek-V3.")
public final class DispatchSuite implements Callable<Integer> {
  private static final TimeValue ITERATION = TimeValue.milliseconds(100);

  @Option(names = "--tokens", description = "The batch (default 4096).")
  private int tokens = 4096;

  @Option(names = "--rounds", description = "Passes over all the steps (default 3).")
  private int rounds = 3;

  @Option(names = "--steps", split = ",", description = "Some of ${COMPLETION-CANDIDATES}.")
  private List<Step> steps = new ArrayList<>();

  @Override
  public Integer call() throws RunnerException {
    System.out.println("Java " + Runtime.version() + ", kernel " + Backend.CPU.status().detail());
    Map<Step, ListStatistics> nanos = new EnumMap<>(Step.class);
    ListStatistics ofGate = new ListStatistics();
    (steps.isEmpty() ? Arrays.asList(Step.values()) : steps)
        .forEach(step -> nanos.put(step, new ListStatistics()));
    nanos.put(Step.GATE, ofGate);
    for (int round = 0; round < rounds; round++) {
      for (Map.Entry<Step, ListStatistics> entry : nanos.entrySet()) {
        Runner runner = new Runner(options(entry.getKey()));
        for (IterationResult run : runner.runSingle().getAggregatedResult().getIterationResults()) {
          entry.getValue().addValue(run.getPrimaryResult().getScore() / tokens);
        }
      }
    }
    Table.start(
        "DeepSeek-V3, " + tokens + " tokens",
        List.of("Step", "ns a token", "Quartiles", "Times the gate"));
    nanos.forEach((step, samples) -> Table.row(cells(step, samples, ofGate.getPercentile(50))));
    return 0;
  }

  private static List<String> cells(Step step, ListStatistics nanos, double ofGate) {
    return List.of(
        step.label,
        Table.number(nanos.getPercentile(50)),
        Table.number(nanos.getPercentile(25)) + " to " + Table.number(nanos.getPercentile(75)),
        String.format(Locale.ROOT, "%.2f", nanos.getPercentile(50) / ofGate));
  }

  private Options options(Step step) {
    return new OptionsBuilder()
        .include(DispatchBenchmark.class.getName())
        .param("step", step.name())
        .param("tokens", Integer.toString(tokens))
        .mode(Mode.AverageTime)
        .timeUnit(TimeUnit.NANOSECONDS)
        .forks(1)
        .jvmArgsAppend("--enable-native-access=ALL-UNNAMED")
        .warmupIterations(6)
        .warmupTime(ITERATION)
        .measurementIterations(5)
        .measurementTime(ITERATION)
        .shouldFailOnError(true)
        .verbosity(VerboseMode.SILENT)
        .build();
  }
}
