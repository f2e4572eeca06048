package io.moegating.golden;

import static io.moegating.LogitType.BFLOAT16;
import static io.moegating.LogitType.FLOAT16;
import static io.moegating.ScoreFunction.SIGMOID;
import static io.moegating.ScoreFunction.SQRTSOFTPLUS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.moegating.Backend;
import io.moegating.Gate;
import io.moegating.InstructionSet;
import io.moegating.MoeGatingTopK;
import io.moegating.Routing;
import io.moegating.golden.RandomBatches.Row;
import io.moegating.tiling.Hardware;
import io.moegating.tiling.Strategy;
import io.moegating.tiling.internal.Cut;
import io.moegating.tiling.internal.Descriptor;
import io.moegating.tiling.internal.Planner;
import io.moegating.tiling.internal.Tiling;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Writes planned and answered cases for native/cpu/test/kernel_test.cpp, and runs it. {@code
 * native/cpu/test/run} takes the same file to the sanitizers and to qemu.
 */
class KernelCasesTest {
  private static final Path CASES = GoldenFiles.ROOT.resolve("target/kernel-cases.bin");
  private static final Path PROGRAM =
      GoldenFiles.ROOT.resolveSibling("java/target/native/cpu/kernel_test");
  private static final int SKIPPED = 77;
  private static int count;

  @BeforeAll
  static void writeCases() throws IOException {
    List<CutBatch> cases = new ArrayList<>();
    GoldenFiles.modelCases().forEach(golden -> cases.add(onOneCore(golden.batch(), false)));
    GoldenFiles.edgeCases().forEach(edge -> cases.add(onOneCore(edge.batch(), true)));
    for (int seed = 0; seed < 400; seed++) {
      RandomBatches batches = new RandomBatches(seed);
      cases.add(onOneCore(batches.next(), seed % 5 == 0));
      if (seed < 160) {
        cases.add(CutBatch.next(batches, Strategy.values()[seed % 4]));
      } else if (seed < 166) {
        cases.add(onOneCore(batches.batch(batches.rules(40_000, 1, 1), 1, Row.values()), false));
      } else if (seed < 230) {
        cases.add(onOneCore(batches.forShortKeys(), false));
      } else if (seed < 242) {
        cases.add(onOneCore(batches.forScoreTable(), false));
      }
    }
    cases.add(onOneCore(new RandomBatches(1).everyShort(SIGMOID, FLOAT16), false));
    cases.add(onOneCore(new RandomBatches(2).everyShort(SQRTSOFTPLUS, BFLOAT16), false));
    Files.createDirectories(CASES.getParent());
    Files.deleteIfExists(CASES);
    try (FileChannel out =
        FileChannel.open(CASES, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      for (CutBatch each : cases) {
        write(each, out);
      }
    }
    count = cases.size();
  }

  private static CutBatch onOneCore(Batch batch, boolean withScores) {
    return new CutBatch(batch, withScores, Hardware.host(), new Cut(Strategy.TOKENS, 1, 1, 1));
  }

  /** Six blocks, each behind its length: descriptor, logits, bias, ids, weights and scores. */
  private static void write(CutBatch given, FileChannel out) throws IOException {
    Batch batch = given.batch();
    int experts = batch.spec.experts();
    Tiling tiling = new Planner().impose(given.problem(), batch.tokens, given.cut());
    ByteBuffer descriptor = Descriptor.allocate(tiling.shards());
    Descriptor.write(descriptor, given.problem().workload(), tiling, experts);

    ByteBuffer bias = cells(batch.bias == null ? 0 : experts);
    bias.asFloatBuffer().put(batch.bias == null ? new float[0] : batch.bias);
    ByteBuffer ids = cells(batch.tokens * batch.spec.k());
    ByteBuffer weights = cells(batch.tokens * batch.spec.k());
    ByteBuffer scores = cells(given.withScores() ? batch.tokens * experts : 0);
    Routing routing = Routing.of(ids.asIntBuffer(), weights.asFloatBuffer(), batch.spec.k());
    try (Gate gate = MoeGatingTopK.open(batch.spec, Backend.REFERENCE)) {
      gate.route(
          batch.logits(),
          batch.bias,
          given.withScores() ? routing.withScores(scores.asFloatBuffer(), experts) : routing);
    }
    for (ByteBuffer block :
        List.of(descriptor.flip(), batch.bytes.duplicate(), bias, ids, weights, scores)) {
      out.write(cells(1).putInt(0, block.remaining()));
      while (block.hasRemaining()) {
        out.write(block);
      }
    }
  }

  private static ByteBuffer cells(int count) {
    return ByteBuffer.allocate(count * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
  }

  @ParameterizedTest
  @EnumSource
  void theKernelAloneGivesTheReferenceBitsUnderAnyFloatModes(InstructionSet set) throws Exception {
    CpuTest.assumeKernel();
    String name = set.name().toLowerCase(Locale.ROOT);
    Process test =
        new ProcessBuilder(PROGRAM.toString(), name, CASES.toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(test.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assumeTrue(test.waitFor() != SKIPPED, "no " + name + " here");
    assertEquals(0, test.exitValue(), output);
    assertTrue(output.contains(count + " passed"), output);
  }
}
