package io.moegating.cluster.check;

import static io.moegating.cluster.check.Finding.Kind.BELOW_REFERENCE;
import static io.moegating.cluster.check.Finding.Kind.NODES_DIFFER;
import static io.moegating.cluster.check.Finding.Kind.NOT_CHECKED;
import static io.moegating.cluster.check.Finding.Kind.RAILS_MISSING;
import static io.moegating.cluster.check.Finding.Kind.RAIL_DOWN;
import static io.moegating.cluster.check.Finding.Kind.RAIL_SLOW;
import static io.moegating.cluster.check.Outputs.EXAMPLE;
import static io.moegating.cluster.check.Outputs.allreduce;
import static io.moegating.cluster.check.Outputs.assertContains;
import static io.moegating.cluster.check.Outputs.assertFinds;
import static io.moegating.cluster.check.Outputs.assertNotes;
import static io.moegating.cluster.check.Outputs.example;
import static io.moegating.cluster.check.Outputs.ibstat;
import static io.moegating.cluster.check.Outputs.topo;
import static io.moegating.cluster.check.Outputs.write;
import static io.moegating.cluster.fabric.Collective.ALLREDUCE;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.moegating.cluster.check.CheckReport.Difference;
import io.moegating.cluster.check.CheckReport.ReferenceDifference;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which ports are rails, and how nodes and clusters differ. */
class RailsTest {
  @TempDir Path folder;

  private FabricCheck nodes(String... outputs) throws IOException {
    for (int node = 0; node < outputs.length; node++) {
      write(folder, "n" + node + "/out.txt", outputs[node]);
    }
    return new FabricCheck().read(folder);
  }

  /** The first letter of each port's role on the first node. */
  private static String roles(CheckReport report) {
    return report.nodes().get(0).ports().stream()
        .map(port -> port.role().name().substring(0, 1))
        .collect(joining());
  }

  @ParameterizedTest
  @CsvSource({
    "A400 A400 A400 A400 B100 B100 c25 d-, , RRRROOOO, 200",
    "A400 A200 A400 A- b100, , RSRDO, 125",
    "A400 A200 A200 A200, , RSSS, 125",
    "a400 a400 a- b100 b100 b-, , RRDOOO, 100",
    "a200 A200 A200, , ORR, 50",
    "A- A- A- A- b100, , DDDDO, 0",
    "a- a- a- a- b100 b100, , DDDDOO, 0",
    "A100 b- b- b-, , ROOO, 12.5",
    "A400 A400 A400 A400 A400 A400 A400 A400 A200 A-, , RRRRRRRROO, 400",
    "A400 A400 A400 A- A400 A400 A400 A400 A200 A200, , RRRDRRRROO, 350",
    "A400 A400 A400 A400 A100 A100 A- A-, 4, RRRROOOO, 200",
    "A400 A200 A400 A400 A100 A100 A- A-, 4, RSRROOOO, 175",
    "A200 A200, 2, SS, 50"
  })
  void tellsRailsFromOtherPorts(String ports, Integer given, String roles, double bandwidth)
      throws IOException {
    FabricCheck check = nodes(ibstat(ports));
    CheckReport report = (given == null ? check : check.rails(given, 400)).run();
    assertEquals(roles, roles(report));
    assertEquals(bandwidth, report.nodes().get(0).bandwidth());
    assertEquals(roles.replaceAll("[RO]", "").length(), report.findings().size());
  }

  @Test
  void namesNoPortWhereSeveralCouldBeTheRail() throws IOException {
    CheckReport report = assertFinds(nodes(ibstat("A400 A- A-")).rails(2, 400), RAILS_MISSING);
    assertContains(
        report.findings().get(0).message(), "1 of 2 rails; the rest may be among mlx5_1");
  }

  @Test
  void otherNodesShowWhatIsARail() throws IOException {
    FabricCheck check = nodes(ibstat("A400 A- A-"), ibstat("A400 A400 A-")).gpusPerNode(2);
    CheckReport report = assertFinds(check, RAIL_DOWN, NODES_DIFFER);
    assertEquals("RDO", roles(report));
    assertEquals(50, report.cluster().nodeBandwidth());

    assertFinds(
        nodes(ibstat("A200 A200"), ibstat("A400 A400")), RAIL_SLOW, RAIL_SLOW, NODES_DIFFER);
    assertFinds(nodes(ibstat("A400"), ibstat("A400 A400")), RAILS_MISSING, NODES_DIFFER);
  }

  @Test
  void samePortsOnEveryNodeAreByDesignUnlessTheRailsAreOdd() throws IOException {
    String designed = ibstat("A400 A400 A400 A400 A100 A-");
    assertNotes(
        assertFinds(nodes(designed, designed)),
        "n0, n1: of the rails' kind, but taken for no rail");
    String deadSwitch = ibstat("A400 A400 A400 A-");
    assertFinds(nodes(deadSwitch, deadSwitch), RAIL_DOWN, RAIL_DOWN);
  }

  @Test
  void matrixSetsStoragePortsApart() throws IOException {
    String matrix = topo("PIX SYS NODE NODE", "SYS PXB SYS SYS");
    assertEquals("RROO", roles(assertFinds(nodes(ibstat("A400 A400 A400 A400") + matrix))));
    assertEquals("RDOO", roles(nodes(ibstat("A400 A- A- A200") + matrix).run()));
  }

  @Test
  void suggestsTheHealthyRailsAndAGpuForEach() throws IOException {
    String matrix = topo("NODE PIX SYS", "NODE NODE SYS", "SYS SYS PIX");
    NodeReport node = nodes(ibstat("A400 A400 A200") + matrix).run().nodes().get(0);
    assertEquals("=mlx5_0,mlx5_1", node.ncclIbHca());
    assertEquals(List.of(0, 1), node.nearestGpus());
  }

  @Test
  void suggestsNoGpusWhereTheMatrixCannotTell() throws IOException {
    CheckReport grace = nodes(ibstat("A400") + topo("SYS", "SYS")).run();
    assertEquals(List.of(), grace.nodes().get(0).nearestGpus());
    assertNotes(grace, "no GPU near mlx5_0");

    CheckReport lost = nodes(ibstat("A400") + topo("PIX").replace("mlx5_", "NIC")).run();
    assertEquals(List.of(), lost.nodes().get(0).nearestGpus());
    assertNotes(lost, "lacks its NIC legend");
  }

  @Test
  void namesThePortOfAnAdapterThatHasTwo() throws IOException {
    String one = ibstat("A?").replace("ports: 1", "ports: 2");
    String both = one + "Port 2:\nState: Active\nRate: 56 (FDR)\nLink layer: InfiniBand\n";
    CheckReport report = assertFinds(nodes(both), RAIL_DOWN);
    assertEquals("=mlx5_0:2", report.nodes().get(0).ncclIbHca());
    assertContains(report.findings().get(0).message(), "no subnet manager");
  }

  @Test
  void listsDifferencesWithTheCommonestFirst() throws IOException {
    String node = ibstat("A400") + topo("PIX", "SYS");
    CheckReport report = assertFinds(nodes(node.replace("1.0", "0.9"), node, node));
    Map<String, List<String>> firmware = Map.of("1.0", List.of("n1", "n2"), "0.9", List.of("n0"));
    assertEquals(List.of(new Difference("rail firmware", firmware)), report.differences());
    assertEquals("1.0", report.differences().get(0).nodesByValue().keySet().iterator().next());

    assertFinds(nodes(node.replace("NV4", "NV3"), node, node), NODES_DIFFER);
  }

  @Test
  void comparesWithAReference() throws IOException {
    assertNotes(assertFinds(new FabricCheck().read(EXAMPLE).reference(EXAMPLE)), "the same in all");

    write(folder, "ours/ports", ibstat("A400 A400 A400 A400"));
    write(folder, "ours/log", example("allreduce.txt"));
    write(folder, "ours/good/ports", ibstat("A400 A400 A400 A400 A400 A400 A400 A400"));
    Path log = write(folder, "ours/good/log", allreduce(2, 8, 480));
    FabricCheck check = new FabricCheck().read(folder.resolve("ours")).reference(log.getParent());
    assertContains(assertFinds(check, NOT_CHECKED).findings().get(0).message(), "not compared");

    List<ReferenceDifference> differences =
        assertFinds(check.reference(ALLREDUCE, log), BELOW_REFERENCE).referenceDifferences();
    assertEquals(
        new ReferenceDifference("usable rails", "4x400G InfiniBand", "8x400G InfiniBand"),
        differences.get(0));
    assertEquals(
        new ReferenceDifference(
            "allreduce busbw", "354.02 GB/s on 16 ranks", "480 GB/s on 16 ranks"),
        differences.get(differences.size() - 1));

    write(folder, "ours/good/log", allreduce(1, 8, 480));
    assertFinds(check);
  }
}
