package io.moegating;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.FloatBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In the interpreter, where no escape analysis can hide an allocation. */
class AllocationTest {
  @ParameterizedTest
  @CsvSource({"REFERENCE, 6", "CPU, 900", "AUTO, 900"})
  void noNumberOfTokensAllocates(Backend backend, int tokens) throws Exception {
    assumeTrue(backend == Backend.REFERENCE || Backend.CPU.status().available());
    String output =
        Subprocess.java(Counts.class, "-Xint", "-Dbackend=" + backend, "-Dtokens=" + tokens);
    assertEquals("0 bytes", output.lines().reduce((first, last) -> last).orElseThrow(), output);
  }

  static final class Counts {
    public static void main(String[] args) {
      long bytes = 0;
      for (GateSpec spec :
          new GateSpec[] {GateSpec.of(8, 2), GateSpec.of(256, 8), GateSpec.of(9000, 8)}) {
        int most = Integer.getInteger("tokens");
        float[] values = new float[most * spec.experts()];
        FloatBuffer readOnly = FloatBuffer.wrap(values).asReadOnlyBuffer();
        bytes += count(spec, Logits.of(values, most, spec.experts()), null);
        bytes +=
            count(
                spec,
                Logits.of(readOnly, LogitType.FLOAT32, most, spec.experts()),
                new float[spec.experts()]);
      }
      System.out.println(bytes + " bytes");
    }

    private static long count(GateSpec spec, Logits logits, float[] bias) {
      GateOptions options =
          GateOptions.on(Backend.valueOf(System.getProperty("backend"))).withThreads(2);
      // Another gate's calls link the code, which allocates once for the whole JVM.
      try (Gate other = MoeGatingTopK.open(spec, options);
          Gate gate = MoeGatingTopK.open(spec, options)) {
        Routing out = Routing.allocate(logits.tokens(), spec.k());
        sweep(other, logits, bias, out, 0);
        return sweep(gate, logits, bias, out, 1);
      }
    }

    private static long sweep(Gate gate, Logits logits, float[] bias, Routing out, int fewest) {
      ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int tokens = fewest; tokens <= logits.tokens(); tokens += 2 + tokens / 4) {
        gate.route(logits, 0, tokens, bias, out);
      }
      return threads.getCurrentThreadAllocatedBytes() - before;
    }
  }
}
