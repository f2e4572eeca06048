package io.moegating.cli;

import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.Logits;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.InputFile;
import io.moegating.formats.internal.OutputFile;
import io.moegating.formats.internal.SafetensorsWriter;
import io.moegating.formats.internal.SafetensorsWriter.Entry;
import io.moegating.formats.internal.ValueType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "route", description = "Pick each token's experts from a file of logits.")
final class RouteCommand implements Callable<Integer> {
  private static final int BATCH_LOGITS = 1 << 20;
  private static final Map<String, String> FORMAT = Map.of("moe_routing_version", "1");

  @Spec private CommandSpec command;

  @Parameters(
      paramLabel = "INPUT",
      description = "A safetensors file with 'logits' [tokens, experts], and perhaps 'bias'.")
  private Path input;

  @Mixin private GateFlags gateFlags;
  @Mixin private BackendFlags backendFlags;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "OUT",
      description = "Write 'indices' (I32) and 'weights' (F32) as safetensors.")
  private @Nullable Path output;

  @Override
  public Integer call() throws IOException {
    try (InputFile file = InputFile.open(input)) {
      RouteInput source = new RouteInput(file);
      try (Gate gate = MoeGatingTopK.open(specFor(source), backendFlags.toOptions());
          OutputFile out = createOutput()) {
        route(source, gate, out);
      }
    }
    return 0;
  }

  private GateSpec specFor(RouteInput source) throws FileException {
    try {
      return gateFlags.toSpec(source.experts);
    } catch (IllegalArgumentException misfit) {
      throw new FileException(input, String.valueOf(misfit.getMessage()));
    }
  }

  private @Nullable OutputFile createOutput() throws IOException {
    if (output == null) {
      return null;
    }
    if (Files.exists(output) && Files.isSameFile(input, output)) {
      throw new FileException(output, "it is the input, which writing would destroy");
    }
    return OutputFile.create(output);
  }

  private void route(RouteInput source, Gate gate, @Nullable OutputFile out) throws FileException {
    int k = gate.spec().k();
    int batch = (int) Math.min(source.tokens, BATCH_LOGITS / source.experts);
    int rowBytes = source.experts * source.type.bytes();
    ByteBuffer rows = allocate(batch * rowBytes);
    ByteBuffer ids = allocate(batch * k * Integer.BYTES);
    ByteBuffer weights = allocate(batch * k * Float.BYTES);
    Logits logits = Logits.of(rows, source.type, batch, source.experts);
    Routing routing = Routing.of(ids.asIntBuffer(), weights.asFloatBuffer(), k);
    SafetensorsWriter writer = out == null ? null : startWriting(out, source.tokens, k);

    RouteSummary summary = new RouteSummary(gate.spec());
    for (long first = 0; first < source.tokens; first += batch) {
      int tokens = (int) Math.min(batch, source.tokens - first);
      source.logits.read(first * source.experts, rows.clear().limit(tokens * rowBytes));
      long started = System.nanoTime();
      gate.route(logits, 0, tokens, source.bias, routing);
      summary.add(routing, tokens, System.nanoTime() - started);
      if (writer != null) {
        writer.append("indices", ids.clear().limit(tokens * k * Integer.BYTES));
        writer.append("weights", weights.clear().limit(tokens * k * Float.BYTES));
      }
    }
    if (out != null) {
      out.commit();
    }
    String where = gate.explain(logits, batch, source.bias, routing);
    summary.print(command.commandLine().getOut(), gate, where, source.bias != null);
  }

  private static SafetensorsWriter startWriting(OutputFile out, long tokens, long k)
      throws FileException {
    List<Long> shape = List.of(tokens, k);
    return new SafetensorsWriter(
        out,
        FORMAT,
        List.of(
            new Entry("indices", ValueType.I32, shape),
            new Entry("weights", ValueType.F32, shape)));
  }

  private static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }
}
