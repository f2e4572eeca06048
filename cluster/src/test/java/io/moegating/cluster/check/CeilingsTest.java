package io.moegating.cluster.check;

import static io.moegating.cluster.check.Finding.Kind.ABOVE_CEILING;
import static io.moegating.cluster.check.Finding.Kind.LOW_BANDWIDTH;
import static io.moegating.cluster.check.Finding.Kind.RAIL_DOWN;
import static io.moegating.cluster.check.Finding.Kind.TARGET_MISSED;
import static io.moegating.cluster.check.Finding.Kind.TARGET_UNREACHABLE;
import static io.moegating.cluster.check.Outputs.EXAMPLE;
import static io.moegating.cluster.check.Outputs.allreduce;
import static io.moegating.cluster.check.Outputs.assertContains;
import static io.moegating.cluster.check.Outputs.assertFinds;
import static io.moegating.cluster.check.Outputs.assertNotes;
import static io.moegating.cluster.check.Outputs.ibstat;
import static io.moegating.cluster.check.Outputs.write;
import static io.moegating.cluster.fabric.Collective.ALLGATHER;
import static io.moegating.cluster.fabric.Collective.ALLREDUCE;
import static io.moegating.cluster.fabric.Collective.ALLTOALL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.cluster.check.CheckReport.Ceiling;
import io.moegating.cluster.check.CheckReport.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Measurements and targets against what the rails can carry. */
class CeilingsTest {
  @TempDir Path folder;

  static FabricCheck cluster(int nodes, int gpus, int rails) {
    return new FabricCheck().nodes(nodes).gpusPerNode(gpus).rails(rails, 400);
  }

  @Test
  void twoNodeExampleCannotReachItsTargets() throws IOException {
    FabricCheck check = new FabricCheck().read(EXAMPLE);
    assertFinds(check);
    check.target(ALLREDUCE, 491.84).target(ALLTOALL, 76.54);
    CheckReport report = assertFinds(check, TARGET_UNREACHABLE, TARGET_UNREACHABLE);
    Ceiling tree = new Ceiling(ALLREDUCE, "tree", 375, 200);
    Ceiling direct = new Ceiling(ALLTOALL, "any", 46.875, 50);
    assertEquals(
        List.of(
            new Target(ALLREDUCE, 491.84, 491.84 / 1.875, tree, false, 6L, 354.02),
            new Target(ALLTOALL, 76.54, 76.54 / 0.9375, direct, false, 7L, 36.5)),
        report.targets());
    assertEquals(0.944, report.measurements().get(0).utilisation(), 0.0005);
    assertContains(report.findings().get(0).message(), "(10 by ring), and no plugin, SHARP");
    assertEquals("=mlx5_0,mlx5_1,mlx5_6,mlx5_7", report.nodes().get(1).ncclIbHca());
    assertEquals(List.of(0, 1, 4, 5), report.nodes().get(1).nearestGpus());
    assertNotes(report, "it was no ring");
    assertNotes(report, "down, but no rail: mlx5_8, mlx5_9");
  }

  @Test
  void sharpLiftsTheCeilingOnlyWhereALogShowsIt() throws IOException {
    CheckReport without = assertFinds(cluster(4, 8, 4).target(ALLREDUCE, 300), TARGET_UNREACHABLE);
    assertEquals(200 * 4 / 6.0, without.targets().get(0).ceiling().algbw(), 1e-9);
    assertContains(without.findings().get(0).message(), "or SHARP, whose ceiling is 387.5");

    String loaded = "n1:1:1 [0] NCCL INFO NET/Plugin: Loaded collnet plugin SHARP (v10)\n";
    FabricCheck check =
        cluster(4, 8, 4).read(ALLREDUCE, write(folder, "log", loaded + allreduce(4, 8, 250)));
    CheckReport with = assertFinds(check.target(ALLREDUCE, 300), TARGET_MISSED);
    assertEquals(387.5, with.targets().get(0).ceiling().busbw());
  }

  @Test
  void judgesAMeasurementByWhereItLies() throws IOException {
    assertFinds(cluster(2, 8, 4).measured(ALLTOALL, 28), LOW_BANDWIDTH);
    assertFinds(cluster(2, 8, 4).measured(ALLTOALL, 29));
    assertFinds(cluster(2, 8, 4).measured(ALLTOALL, 46.88));
    assertFinds(cluster(2, 8, 4).measured(ALLTOALL, 47), ABOVE_CEILING);
    assertFinds(cluster(2, 8, 4).measured(ALLREDUCE, 119), LOW_BANDWIDTH);
    assertFinds(cluster(2, 8, 4).measured(ALLREDUCE, 121));
    assertNotes(assertFinds(cluster(2, 8, 4).measured(ALLGATHER, 300)), "hierarchical");
    assertFinds(cluster(2, 8, 4).measured(ALLGATHER, 380), ABOVE_CEILING);
  }

  @Test
  void runThatCannotFillTheRailsIsNotCalledSlow() throws IOException {
    Path log = write(folder, "log", allreduce(2, 1, 45));
    assertNotes(assertFinds(cluster(2, 8, 4).read(ALLREDUCE, log)), "too few GPUs");
    write(folder, "log", allreduce(2, 8, 45).replace("8589934592 2147483648", "1048576 262144"));
    assertNotes(assertFinds(cluster(2, 8, 4).read(ALLREDUCE, log)), "too small");
  }

  @Test
  void targetIsMetOnlyByARunOnTheWholeCluster() throws IOException {
    Path oneNode = write(folder, "log", allreduce(1, 8, 470));
    FabricCheck check = cluster(2, 8, 4).read(ALLREDUCE, oneNode).target(ALLREDUCE, 350);
    assertNull(assertFinds(check).targets().get(0).met());
    assertFalse(assertFinds(check.measured(ALLREDUCE, 349), TARGET_MISSED).targets().get(0).met());
    assertTrue(assertFinds(check.measured(ALLREDUCE, 350)).targets().get(0).met());
  }

  @Test
  void ceilingFollowsTheRailsThatAreUpUnlessRailsAreGiven() throws IOException {
    Path ports = write(folder, "ports", ibstat("A400 A400 A400 A-"));
    FabricCheck check =
        new FabricCheck().read(ports).nodes(2).gpusPerNode(8).target(ALLREDUCE, 300);
    Target asItStands = assertFinds(check, RAIL_DOWN, TARGET_UNREACHABLE).targets().get(0);
    assertEquals(281.25, asItStands.ceiling().busbw());
    assertEquals(4, asItStands.railsNeeded());
    assertNotes(assertFinds(check.rails(4, 400), RAIL_DOWN), "not for the 3x400G");
  }

  @Test
  void deadNodeHasACeilingOfNothing() throws IOException {
    FabricCheck check =
        new FabricCheck().read(write(folder, "ports", ibstat("A-"))).nodes(2).gpusPerNode(8);
    Target target =
        assertFinds(check.target(ALLTOALL, 1), RAIL_DOWN, TARGET_UNREACHABLE).targets().get(0);
    assertEquals(0, target.ceiling().busbw());
    assertNull(target.railsNeeded());
  }

  @Test
  void convertsAlgorithmBandwidth() throws IOException {
    CheckReport report =
        cluster(2, 8, 4)
            .measured(ALLREDUCE, 188.8)
            .target(ALLREDUCE, 200)
            .inAlgorithmBandwidth()
            .run();
    assertEquals(354, report.measurements().get(0).busbw(), 1e-9);
    assertEquals(375, report.targets().get(0).busbw());
  }

  @Test
  void refusesWhatCannotBeJudged() {
    assertThrows(IllegalArgumentException.class, new FabricCheck()::run);
    assertThrows(IllegalArgumentException.class, cluster(1, 8, 4).target(ALLTOALL, 1)::run);
    assertThrows(
        IllegalArgumentException.class, () -> cluster(2, 8, 4).target(ALLTOALL, Double.NaN));
  }
}
