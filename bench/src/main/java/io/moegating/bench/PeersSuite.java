package io.moegating.bench;

import static io.moegating.bench.Case.CPU;
import static io.moegating.bench.Case.CPU_AVX2;
import static io.moegating.bench.Case.ONNX_RUNTIME;
import static io.moegating.bench.Case.READ;
import static io.moegating.bench.Case.SCALAR;

import io.moegating.InstructionSet;
import io.moegating.LogitType;
import io.moegating.internal.cpu.CpuLibrary;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** The five headline routers beside their rivals. */
final class PeersSuite {

  static final int BATCH = 4096;
  static final int BEYOND_CACHE = 131_072;
  private static final List<Integer> SIZES = List.of(1, 64, BATCH);
  private static final List<String> CONTENDERS = List.of(CPU, ONNX_RUNTIME, SCALAR, READ);

  private final Timings timings;

  PeersSuite(Timings timings) {
    this.timings = timings;
  }

  /** Cases that are compared stand side by side. */
  static List<Case> cases() {
    List<Case> cases = new ArrayList<>();
    for (Router router : Router.HEADLINE) {
      for (int tokens : SIZES) {

        CONTENDERS.forEach(name -> cases.add(Case.of(router, tokens).by(name)));
      }
      Case batch = Case.of(router, BATCH);
      cases.add(batch.in(LogitType.BFLOAT16));
      cases.add(batch.in(LogitType.FLOAT16));
      if (CpuLibrary.supported().contains(InstructionSet.AVX2)) {
        cases.add(batch.by(CPU_AVX2));
      }
      Case large = Case.of(router, BEYOND_CACHE);
      cases.addAll(List.of(large.by(READ), large, large.onThreads(2)));
    }
    return cases;
  }

  void print() {
    for (int tokens : SIZES) {
      Table.startByRouter("Nanoseconds a token, " + tokens + " at a call");
      CONTENDERS.forEach(name -> times(name, router -> Case.of(router, tokens).by(name)));
      ratios("times as fast as onnxruntime", tokens, c -> c.by(ONNX_RUNTIME), c -> c);
      ratios("times as fast as scalar", tokens, c -> c.by(SCALAR), c -> c);
      if (tokens == 1) {
        Table.rowByRouter(
            "bytes allocated a call", router -> Table.number(timings.bytes(Case.of(router, 1))));
      }
      Table.rowByRouter("path", router -> timings.path(Case.of(router, tokens)));
    }

    Table.startByRouter("Other types and instruction sets, 4096 at a call");
    ratios("bfloat16 time / float32 time", BATCH, c -> c.in(LogitType.BFLOAT16), c -> c);
    ratios("float16 time / float32 time", BATCH, c -> c.in(LogitType.FLOAT16), c -> c);
    if (timings.has(Case.of(Router.HEADLINE.get(0), BATCH).by(CPU_AVX2))) {
      times(CPU_AVX2, router -> Case.of(router, BATCH).by(CPU_AVX2));
      ratios(
          "avx2, times as fast as onnxruntime",
          BATCH,
          c -> c.by(ONNX_RUNTIME),
          c -> c.by(CPU_AVX2));
    }

    Table.startByRouter("Nanoseconds a token, " + BEYOND_CACHE + " at a call");
    times(CPU, router -> Case.of(router, BEYOND_CACHE));
    times(READ, router -> Case.of(router, BEYOND_CACHE).by(READ));
    ratios("cpu time / read time", BEYOND_CACHE, c -> c, c -> c.by(READ));
    ratios("two threads, times as fast as one", BEYOND_CACHE, c -> c, c -> c.onThreads(2));
  }

  private void times(String label, Function<Router, Case> caseOf) {
    Table.rowByRouter(
        label,
        caseOf.andThen(
            subject ->
                String.format(
                    Locale.ROOT,
                    "%s ±%.0f%%",
                    Table.number(timings.nanos(subject)),
                    100 * timings.spread(subject))));
  }

  private void ratios(
      String label, int tokens, Function<Case, Case> above, Function<Case, Case> below) {
    Table.rowByRouter(
        label,
        router -> {
          Case ours = Case.of(router, tokens);
          return Table.number(timings.nanos(above.apply(ours)) / timings.nanos(below.apply(ours)));
        });
  }
}
