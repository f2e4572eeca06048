package io.moegating.cluster.check;

import static io.moegating.cluster.check.Outputs.assertFinds;
import static io.moegating.cluster.check.Outputs.assertNotes;
import static io.moegating.cluster.check.Outputs.names;
import static io.moegating.cluster.check.Outputs.notes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.moegating.cluster.check.CheckReport.Measurement;
import io.moegating.cluster.check.NodeReport.Role;
import io.moegating.cluster.fabric.Collective;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Other people's published outputs, which are not part of the project. */
class RealOutputsTest {
  private static final Path DATA = Outputs.ROOT.resolve("../shared/data/fabric");

  @BeforeEach
  void needsTheFiles() {
    assumeTrue(Files.isDirectory(DATA), "there is no " + DATA);
  }

  private static Path file(String name) {
    return DATA.resolve(name + ".txt");
  }

  @ParameterizedTest
  @CsvSource({
    "nccl-allreduce-2x8-a100-8x200g-old, ALLREDUCE, false, 16, , 4, 188.53, 100.55, 38.63",
    "nccl-allreduce-2x8-a100-efa-info-prefixed, ALLREDUCE, false, 16, 2, 4, 43.81, 23.36, 179.1",
    "nccl-allgather-1x8-a100-old-na, ALLGATHER, false, 8, 1, 8, 223.39, 255.31, 35.03",
    "nccl-alltoall-1x8-a100-old-blank-redop, ALLTOALL, false, 8, 1, 8, 224.31, 256.36, 89.0",
    "nccl-allgather-2x8-b200-new, ALLGATHER, false, 16, 2, 8, 260.03, 277.36, 280.4",
    "nccl-alltoall-32x4-gb300-new-elided, ALLTOALL, true, 128, , 16, 47.67, 48.04, ",
    "nccl-alltoall-2x8-b300-16x400g-new-cut, ALLTOALL, true, 16, , 8, 180.98, 193.04, ",
    "rccl-alltoall-2x8-mi355x-8x400g-cut, ALLTOALL, true, 16, , 16, 86.73, 92.51, "
  })
  void readsNccl(
      String name,
      Collective collective,
      boolean namesItself,
      int ranks,
      Integer nodes,
      long gibibytes,
      double busbw,
      double algbw,
      Double latency)
      throws IOException {
    Path log = file(name);
    CheckReport report = assertFinds(new FabricCheck().read(collective, log));
    Measurement expected =
        new Measurement(
            log.toString(),
            "nccl-tests",
            collective,
            ranks,
            nodes,
            gibibytes << 30,
            busbw,
            algbw,
            latency,
            null);
    assertEquals(List.of(expected), report.measurements());
    assertFalse(notes(report, "left out"));

    Measurement bare = new FabricCheck().read(log).run().measurements().get(0);
    assertEquals(namesItself ? collective : null, bare.collective());
  }

  @ParameterizedTest
  @CsvSource({
    "nccl-alltoall-2x8-b300-16x400g-new-cut, 8, 16, 400, 187.5, 0.97, true",
    "rccl-alltoall-2x8-mi355x-8x400g-cut, 8, 8, 400, 93.75, 0.93, true",
    "nccl-alltoall-32x4-gb300-new-elided, 64, 64, 800, 198.4, 0.24, false"
  })
  void givesThePublishedShares(
      String name, int gpus, int rails, int gbps, double ceiling, double share, boolean isOk)
      throws IOException {
    CheckReport report =
        new FabricCheck().read(file(name)).nodes(2).gpusPerNode(gpus).rails(rails, gbps).run();
    assertEquals(ceiling, report.measurements().get(0).ceiling().busbw(), 0.05);
    assertEquals(share, report.measurements().get(0).utilisation(), 0.005);
    assertEquals(isOk, report.isOk());
  }

  @Test
  void healthyRingIsNoFindingAndItsPluginIsSeen() throws IOException {
    Path log = file("nccl-allreduce-2x8-a100-efa-info-prefixed");
    CheckReport report =
        assertFinds(new FabricCheck().read(Collective.ALLREDUCE, log).rails(4, 100));
    assertNotes(report, "no SHARP");
    assertFalse(notes(report, "no network plugin"));
    assertFalse(notes(report, "GPUDirect"));
  }

  @Test
  void readsHcclInGigabytes() throws IOException {
    FabricCheck check = new FabricCheck().read(Collective.ALLREDUCE, file("hccl-allreduce-8npu"));
    assertNull(check.run().measurements().get(0).busbw());
    CheckReport report = assertFinds(check.nodes(1).gpusPerNode(8));
    assertEquals(25.5147, report.measurements().get(0).algbw(), 1e-4);
    assertEquals(25.5147 * 1.75, report.measurements().get(0).busbw(), 1e-3);
    assertNotes(report, "GiB/s");
  }

  @ParameterizedTest
  @CsvSource({
    "ibstat-a100-8x200g-ib, 9, 200, 1 2 3 4 5 6 7 8, ",
    "ibstat-h100-8x400g-ib-bond, 9, 400, 0 1 4 5 6 7 8 9, ",
    "ibstat-h100-8x400g-ib-3-down, 12, 400, 0 3 4 5 6 9 10 11, ",
    "ibstat-h100-roce-2-rails-down, 12, 300, 0 3 4 6 9 10, 5 11"
  })
  void readsIbstat(String name, int ports, double bandwidth, String rails, String down)
      throws IOException {
    CheckReport report = new FabricCheck().read(file(name)).run();
    NodeReport node = report.nodes().get(0);
    assertEquals(ports, node.ports().size());
    assertEquals(adapters(rails), names(node, Role.RAIL));
    assertEquals(adapters(down), names(node, Role.DOWN_RAIL));
    assertEquals(bandwidth, node.bandwidth());
    assertEquals(adapters(down).size(), report.findings().size());
  }

  private static List<String> adapters(String numbers) {
    return numbers == null
        ? List.of()
        : Arrays.stream(numbers.split(" ")).map(number -> "mlx5_" + number).toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "topo-b200-nic-legend-spaces; 8; NV18; 8; mlx5_7 PIX [6, 7]",
        "topo-nv18-2nic-no-legend; 8; NV18; 2; NIC1 PHB [6]",
        "topo-pcie-4gpu-4nic-spaces; 4; NODE x2, SYS x4; 4; mlx5_3 NODE [2, 3]",
        "topo-pcie-8gpu-ansi-tabs; 8; NODE x8, PIX x4, SYS x16; 0; "
      })
  void readsTopo(String name, int gpus, String links, int nics, String lastNic) throws IOException {
    NodeReport node = assertFinds(new FabricCheck().read(file(name))).nodes().get(0);
    assertEquals(gpus, node.gpus());
    assertEquals(links, node.gpuLinks());
    assertEquals(nics, node.nics().size());
    if (nics > 0) {
      NodeReport.Nic last = node.nics().get(nics - 1);
      assertEquals(lastNic, last.name() + " " + last.link() + " " + last.gpus());
    }
  }

  @Test
  void everyFileReadsTheSameHoweverItWasSaved(@TempDir Path folder) throws IOException {
    try (Stream<Path> all = Files.list(DATA)) {
      List<Path> files = all.filter(file -> file.toString().endsWith(".txt")).toList();
      assertTrue(files.size() >= 17);
      for (Path file : files) {
        ReadingTest.assertSameHoweverSaved(file, folder);
      }
    }
  }
}
