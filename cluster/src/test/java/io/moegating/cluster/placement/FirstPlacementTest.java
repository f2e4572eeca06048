package io.moegating.cluster.placement;

import static io.moegating.cluster.placement.Checks.assertKeepsRules;
import static io.moegating.cluster.placement.Checks.assertRefused;
import static io.moegating.cluster.placement.Checks.lopsided;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class FirstPlacementTest {
  private final ExpertLoad load = lopsided(new Random(1), 3, 256);

  @Test
  void scoresAPlacementAsWorkedByHand() {
    ExpertLoad small = ExpertLoad.of(new long[][] {{60, 10, 30}, {0, 0, 0}});
    Placement placement = Placement.of(new int[][] {{0, 1, 2, 0}, {0, 0, 1, 2}}, 3, Devices.of(2));
    assertArrayEquals(new double[] {40.0 / 50, 60.0 / 50}, placement.deviceTimes(small, 0), 1e-12);
    assertEquals(50.0 / 60, placement.balancedness(small), 1e-12);
    assertEquals(1, placement.on(Devices.of(2).withSpeeds(2, 3)).balancedness(small), 1e-12);
    assertEquals(1, placement.duplicates());
  }

  @Test
  void balancesAndHandsEachLayerToTheDispatchStep() {
    PlacementPlan plan = PlacementPlanner.of(Devices.of(32), 288).plan(load);
    assertKeepsRules(plan, 1, 1);
    assertTrue(plan.balancedness() > 0.999);
    assertEquals(256, plan.placement().expertMap(2).experts());
    assertEquals(plan.placement(), PlacementPlanner.of(Devices.of(32), 288).plan(load).placement());
  }

  @Test
  void givesFasterDevicesMoreWork() {
    double[] speeds = IntStream.range(0, 32).mapToDouble(id -> id < 8 ? 2 : 1).toArray();
    PlacementPlan plan = PlacementPlanner.of(Devices.of(32).withSpeeds(speeds), 288).plan(load);
    double[] loads = plan.placement().on(Devices.of(32)).deviceTimes(load, 0);
    assertEquals(2, loads[0] / loads[31], 0.02);
    assertTrue(plan.balancedness() > 0.999);
  }

  @Test
  void keepsGroupsOnNodesThatDoNotDivideThem() {
    PlacementPlan plan = PlacementPlanner.of(Devices.of(24, 3), 288).groups(8).plan(load);
    assertEquals(List.of(), plan.notes());
    assertKeepsRules(plan, 8, 1);
  }

  @Test
  void saysWhenGroupsCannotStayOnNodes() {
    assertEquals(
        List.of("the groups are not kept on one node each, which would take 24 x 12 = 288 slots"),
        PlacementPlanner.of(Devices.of(24, 3), 264).groups(8).plan(load).notes());
    assertEquals(
        List.of("the groups are not kept on one node each, since 8 groups cannot fill 9 nodes"),
        PlacementPlanner.of(Devices.of(72, 9), 288).groups(8).plan(load).notes());
  }

  @Test
  void makesIdOrderAndRoundRobin() {
    ExpertLoad four = ExpertLoad.of(new long[][] {{1, 2, 3, 4}});
    assertArrayEquals(
        new int[] {0, 1, 2, 3, 0, 1}, Placement.idOrder(four, Devices.of(2), 6).slotToExpert(0));
    assertArrayEquals(
        new int[] {0, 2, 1, 1, 3, 2}, Placement.roundRobin(four, Devices.of(2), 6).slotToExpert(0));
  }

  @Test
  void refusesWhatCannotBe() {
    assertRefused("320 would", () -> PlacementPlanner.of(Devices.of(32), 290));
    assertRefused("32 x 8 = 256", () -> PlacementPlanner.of(Devices.of(32), 224).plan(load));
    assertRefused("twice", () -> PlacementPlanner.of(Devices.of(1), 288).plan(load));
    assertRefused("into 7 groups", () -> onFourNodes().groups(7).plan(load));
    assertRefused("32 x 16 = 512", () -> onFourNodes().minReplicas(2).plan(load));
    assertRefused("as many nodes", () -> onFourNodes().minReplicas(5).plan(load));
    assertRefused("one or the other", () -> onFourNodes().groups(8).minReplicas(2).plan(load));
    assertRefused("from 0 to 1", () -> onFourNodes().maxCopied(Double.NaN));
    assertRefused("speed of device 1", () -> Devices.of(2).withSpeeds(1, 0));
    assertRefused("all 2 devices", () -> Devices.of(2).withFailed(0, 1));
    assertRefused("expert 1 in row 0", () -> ExpertLoad.of(new double[][] {{1, -1}}));
  }

  private static PlacementPlanner onFourNodes() {
    return PlacementPlanner.of(Devices.of(32, 4), 288);
  }

  @Property(tries = 30, seed = "1")
  void noPlacementBeatsTheBoundAndOursIsNearTheBest(@ForAll long seed) {
    Random random = new Random(seed);
    ExpertLoad tiny = lopsided(random, 1, 4);
    Devices devices = Devices.of(3).withSpeeds(1, 1, 1 + random.nextInt(2));
    double best = 0;
    for (int code = 0; code < 1 << 12; code++) {
      int digits = code;
      int[] slots = IntStream.range(0, 6).map(slot -> (digits >> (2 * slot)) & 3).toArray();
      if (Arrays.stream(slots).distinct().count() == 4) {
        Placement placement = Placement.of(new int[][] {slots}, 4, devices);
        best = Math.max(best, placement.duplicates() == 0 ? placement.balancedness(tiny) : 0);
      }
    }
    PlacementPlan plan = PlacementPlanner.of(devices, 6).plan(tiny);
    assertTrue(best <= plan.upperBound() + 1e-12);
    assertEquals(best, plan.balancedness(), 0.03);
  }
}
