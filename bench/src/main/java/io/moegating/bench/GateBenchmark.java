package io.moegating.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Times one {@link Case}, and checks its answer before and after. */
@State(Scope.Thread)
public class GateBenchmark {
  /** Where the forked JVM says which code path ran. */
  static final Path PATH_NOTE = Path.of("bench", "target", "path.txt");

  @Param("qwen3:4096:FLOAT32:1:cpu:NORMAL:16384")
  public String encodedCase;

  private Contender contender;
  private int batches;
  private int batch;

  @Setup
  public void open() throws Exception {
    Case subject = Case.decode(encodedCase);
    Inputs inputs = subject.inputs();
    contender = subject.open(inputs);
    batches = inputs.batches;
    contender.run(batch);
    contender.check(batch);
  }

  @Benchmark
  public void call() throws Exception {
    batch = batch + 1 == batches ? 0 : batch + 1;
    contender.run(batch);
  }

  @TearDown
  public void close() throws IOException {
    contender.check(batch);
    Files.writeString(PATH_NOTE, contender.path());
    contender.close();
  }
}
