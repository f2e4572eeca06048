package io.moegating.cli.schedule;

import io.moegating.cli.Converters;
import io.moegating.cli.fabric.TopologyFlag;
import io.moegating.cluster.fabric.Collective;
import io.moegating.cluster.fabric.Traffic;
import io.moegating.cluster.schedule.Problem;
import io.moegating.cluster.schedule.Problem.Queues;
import io.moegating.formats.FileException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options that say what is to be scheduled. */
final class ProblemFlags {
  @Spec private CommandSpec flags;
  @Mixin private TopologyFlag topology;

  @Option(
      names = "--collective",
      paramLabel = "C",
      converter = Converters.CollectiveName.class,
      description = "allgather, alltoall, allreduce, reducescatter, or broadcast from device 0.")
  private @Nullable Collective collective;

  @Option(
      names = "--size",
      paramLabel = "SIZE",
      converter = Converters.Bytes.class,
      description = "One device's whole buffer, as nccl-tests prints it. 1GB is 10^9 bytes.")
  private @Nullable Long size;

  @Option(
      names = "--traffic",
      paramLabel = "FILE",
      description = "An uneven all-to-all instead: the bytes from each device to each device.")
  private @Nullable Path traffic;

  @Option(
      names = "--queues",
      paramLabel = "none|fabric|all",
      description =
          "The switches in which a chunk may wait. Default: fabric, which is those joined to"
              + " another switch.")
  private Queues queues = Queues.FABRIC;

  @Option(names = "--no-switch-copy", description = "Let no switch copy, even one that could.")
  private boolean noSwitchCopy;

  Problem problem() throws FileException {
    Problem problem = (traffic == null ? even() : uneven(traffic)).withQueues(queues);
    return noSwitchCopy ? problem.withoutSwitchCopies() : problem;
  }

  private Problem even() throws FileException {
    if (collective == null || size == null) {
      throw new IllegalArgumentException("give --collective and --size, or --traffic");
    }
    return Problem.of(topology.topology(), collective, size);
  }

  private Problem uneven(Path file) throws FileException {
    if (collective != null && collective != Collective.ALLTOALL) {
      throw new IllegalArgumentException("--traffic is an alltoall, and no other collective");
    }
    if (size != null) {
      throw new IllegalArgumentException("--traffic gives the bytes itself, so leave out --size");
    }
    return Problem.of(topology.topology(), Traffic.read(file));
  }

  /** The files that {@link #problem} has read. */
  List<Path> files() {
    String topologyText = flags.findOption("--topology").getValue();
    return Stream.of(traffic, Path.of(topologyText))
        .filter(Objects::nonNull)
        .filter(Files::isRegularFile)
        .toList();
  }
}
