package io.moegating.cluster.check;

import static io.moegating.cluster.check.CeilingsTest.cluster;
import static io.moegating.cluster.check.Finding.Kind.BELOW_REFERENCE;
import static io.moegating.cluster.check.Finding.Kind.LOW_BANDWIDTH;
import static io.moegating.cluster.check.Finding.Kind.NOT_CHECKED;
import static io.moegating.cluster.check.Finding.Kind.RAILS_MISSING;
import static io.moegating.cluster.check.Finding.Kind.RAIL_DOWN;
import static io.moegating.cluster.check.Finding.Kind.RUN_FAILED;
import static io.moegating.cluster.check.Outputs.EXAMPLE;
import static io.moegating.cluster.check.Outputs.FOOTER;
import static io.moegating.cluster.check.Outputs.HEADER;
import static io.moegating.cluster.check.Outputs.allreduce;
import static io.moegating.cluster.check.Outputs.assertContains;
import static io.moegating.cluster.check.Outputs.assertFinds;
import static io.moegating.cluster.check.Outputs.assertNotes;
import static io.moegating.cluster.check.Outputs.example;
import static io.moegating.cluster.check.Outputs.ibstat;
import static io.moegating.cluster.check.Outputs.ranks;
import static io.moegating.cluster.check.Outputs.row;
import static io.moegating.cluster.check.Outputs.topo;
import static io.moegating.cluster.check.Outputs.write;
import static io.moegating.cluster.fabric.Collective.ALLREDUCE;
import static io.moegating.cluster.fabric.Collective.ALLTOALL;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Faults that print no error of their own, each beside the healthy case that it resembles. */
class HiddenFaultsTest {
  private static final String HCCL =
      """
      the minbytes is 1000000, maxbytes is 4000000, iters is 20, warmup_iters is 5
      data_size(Bytes): | avg_time(us): | alg_bandwidth(GB/s): | check_result:
      1000000 | 100.00 | 10.00000 | success
      2000000 | 200.00 | 10.00000 | success
      """;
  private static final String LAST_OF_HCCL = "4000000 | 400.00 | 10.00000 | success\n";

  @TempDir Path folder;

  private FabricCheck check(String text) throws IOException {
    return new FabricCheck().read(write(folder, "out.txt", text));
  }

  private static String first(CheckReport report) {
    return report.findings().get(0).message();
  }

  @Test
  void runThatHangs() throws IOException {
    String log = example("alltoall.txt");
    assertFinds(check(log.substring(0, log.indexOf("# Out of bounds"))));
    CheckReport hung = assertFinds(check(log.substring(0, log.indexOf("  8388608  "))), RUN_FAILED);
    assertContains(first(hung), "2097152 bytes, short of 8589934592");

    assertFinds(check(HCCL + LAST_OF_HCCL));
    assertFinds(check(HCCL), RUN_FAILED);
  }

  @Test
  void slowRunOfSmallMessagesOrFewGpus() throws IOException {
    assertFinds(run(8, 128 << 20, 31));
    assertFinds(run(8, 128 << 20, 29), LOW_BANDWIDTH);
    assertFinds(run(8, 8, 0.0003));
    assertFinds(run(1, 1 << 30, 16));
    assertFinds(run(1, 1 << 30, 14), LOW_BANDWIDTH);
  }

  private FabricCheck run(int gpus, long bytes, double busbw) throws IOException {
    String log = ranks(2, gpus) + HEADER + row(bytes, 1, busbw, 2 - 1.0 / gpus) + FOOTER;
    return cluster(2, 8, 4).read(ALLREDUCE, write(folder, "log", log));
  }

  @Test
  void measurementThatTheRailsCannotBeAppliedTo() throws IOException {
    assertFinds(new FabricCheck().rails(4, 400).measured(ALLTOALL, 1), NOT_CHECKED);
    assertFinds(check(allreduce(2, 8, 9)).read(EXAMPLE).target(ALLREDUCE, 300), NOT_CHECKED);
    assertFinds(check(allreduce(1, 8, 470)).read(EXAMPLE));
  }

  @Test
  void nodeWhoseToolsPrintedNothing() throws IOException {
    String ports = ibstat("A400");
    String matrix = topo("PIX");
    FabricCheck check = new FabricCheck().read(folder);
    write(folder, "n1/node.txt", ports + matrix);
    write(folder, "n1/job.err", "");
    assertNotes(assertFinds(check.nodes(2)), "only 1 of the 2 nodes");
    for (String rest : List.of("", "ssh: No route to host\n", matrix, ports + "No devices\n")) {
      write(folder, "n2/node.txt", rest);
      assertContains(first(assertFinds(check, NOT_CHECKED)), "n2");
    }
    write(folder, "n2/node.txt", ports + matrix);
    assertFinds(check);
    write(folder, "a/b/c/d/node.txt", ibstat("A-"));
    assertContains(first(assertFinds(check, NOT_CHECKED)), "four folders deep");
  }

  @Test
  void storagePortDoesNotStandInForARail() throws IOException {
    String node = ibstat("A400 A- A400 A400") + topo("PIX SYS NODE NODE", "SYS PXB SYS SYS");
    CheckReport report = assertFinds(check(node).rails(2, 400), RAIL_DOWN);
    assertContains(first(report), "mlx5_1");
    assertEquals("=mlx5_0", report.nodes().get(0).ncclIbHca());
    assertEquals(50, assertFinds(check(node), RAIL_DOWN).cluster().nodeBandwidth());
  }

  @Test
  void adapterThatHasVanished() throws IOException {
    String seven = ibstat("A400 ".repeat(7) + "b100");
    assertContains(first(assertFinds(check(seven), RAILS_MISSING)), "7 of 8 rails");
    assertFinds(check(seven).rails(7, 400));
    assertFinds(check(ibstat("A400 A400 A400")).gpusPerNode(6));
  }

  @Test
  void halfTheRailsDownOnEveryNode() throws IOException {
    write(folder, "n1/ports", ibstat("A400 A400 A- A-"));
    write(folder, "n2/ports", ibstat("A400 A400 A- A-"));
    FabricCheck check = new FabricCheck().read(folder).gpusPerNode(4);
    assertFinds(check, RAIL_DOWN, RAIL_DOWN, RAIL_DOWN, RAIL_DOWN);
    assertFinds(check.rails(2, 400));
  }

  @Test
  void railOfTheReferenceThatIsDownHere() throws IOException {
    FabricCheck check = check(ibstat("A400 A400 A- A-")).gpusPerNode(2);
    assertFinds(check);
    check.reference(write(folder, "good", ibstat("A400 A400 A400 A400")));
    assertContains(first(assertFinds(check, BELOW_REFERENCE)), "mlx5_2, mlx5_3");
  }

  @Test
  void givenRailsAreSetAgainstTheReference() throws IOException {
    FabricCheck check = cluster(2, 8, 4).reference(write(folder, "good", ibstat("A400 A400")));
    assertEquals(
        List.of(new CheckReport.ReferenceDifference("a node's rails", "200 GB/s", "100 GB/s")),
        assertFinds(check).referenceDifferences());
  }

  @Test
  void everyRunIsSetAgainstTheReference() throws IOException {
    Path good = write(folder, "good", allreduce(2, 8, 180) + allreduce(4, 8, 180));
    Path ours = write(folder, "ours", allreduce(2, 8, 179) + allreduce(2, 8, 150));
    FabricCheck check = new FabricCheck().read(ALLREDUCE, ours).reference(ALLREDUCE, good);
    assertContains(first(assertFinds(check, BELOW_REFERENCE)), "ours #2");
  }

  @Test
  void hcclIsSetAgainstTheReference() throws IOException {
    Path good = write(folder, "good", HCCL + LAST_OF_HCCL);
    Path ours = write(folder, "ours", HCCL + "4000000 | 800.00 | 5.00000 | success\n");
    FabricCheck check = new FabricCheck().read(ALLTOALL, ours).reference(ALLTOALL, good);
    assertFinds(check, NOT_CHECKED);
    assertContains(first(assertFinds(check.nodes(2).gpusPerNode(8), BELOW_REFERENCE)), "50.0%");
  }
}
