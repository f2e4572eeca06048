package io.moegating.cluster.placement;

import static io.moegating.cluster.placement.Checks.assertCopiesLeadThere;
import static io.moegating.cluster.placement.Checks.assertKeepsRules;
import static io.moegating.cluster.placement.Checks.assertRefused;
import static io.moegating.cluster.placement.Checks.holders;
import static io.moegating.cluster.placement.Checks.lopsided;
import static io.moegating.cluster.placement.Checks.shifted;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.cluster.placement.PlacementPlan.Origin;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class FailureTest {
  private static final Pattern REMEDY = Pattern.compile("it takes \\d+ x (\\d+)");

  private final ExpertLoad load = lopsided(new Random(3), 2, 256);
  private final Devices devices = Devices.of(32, 4);

  @Test
  void copiesOnlyTheExpertsThatWereLost() {
    Placement before = PlacementPlanner.of(devices, 288).plan(load).placement();
    PlacementPlan plan = PlacementPlanner.from(before).devices(devices.withFailed(3, 7)).plan(load);
    assertKeepsRules(plan, 1, 1);
    assertCopiesLeadThere(before, plan);
    assertEquals(270, plan.placement().slots());
    assertEquals(4, plan.placement().devices().idOf(3));
    assertEquals(lost(before, 0, 3, 7) + lost(before, 1, 3, 7), plan.copies().size());
    assertTrue(plan.copies().stream().allMatch(copy -> copy.origin() == Origin.CHECKPOINT));

    PlacementPlan back = PlacementPlanner.from(plan.placement()).devices(devices).plan(load);
    assertCopiesLeadThere(plan.placement(), back);
    assertTrue(back.balancedness() > 0.99);
  }

  private static long lost(Placement placement, int layer, Integer... failed) {
    return IntStream.range(0, placement.experts())
        .filter(expert -> List.of(failed).containsAll(holders(placement, layer, expert)))
        .count();
  }

  @Test
  void namesTheSlotsThatSurviveALostNode() {
    Placement before = PlacementPlanner.of(devices, 288).groups(8).plan(load).placement();
    PlacementPlanner planner = PlacementPlanner.from(before).devices(devices.withFailedNodes(1));
    assertRefused("it takes 24 x 11 = 264 slots", () -> planner.plan(load));
    PlacementPlan plan = planner.slotsPerDevice(11).plan(load);
    assertCopiesLeadThere(before, plan);
    assertEquals(2 * 64, plan.copies().size());
  }

  @Test
  void replicasOnTwoNodesNeedNoCheckpoint() {
    Placement before = PlacementPlanner.of(devices, 704).minReplicas(2).plan(load).placement();
    PlacementPlan plan =
        PlacementPlanner.from(before).devices(devices.withFailedNodes(2)).plan(load);
    assertKeepsRules(plan, 1, 2);
    assertCopiesLeadThere(before, plan);
    assertTrue(plan.copies().stream().allMatch(copy -> copy.source().isPresent()));
  }

  @Test
  void losingSlotsKeepsEveryExpertThatCanStay() {
    // Keeping the first two experts of each device would lose 4 and 5.
    Placement before = Placement.of(new int[][] {{0, 1, 4, 2, 3, 0, 2, 1, 5}}, 6, Devices.of(3));
    PlacementPlan plan =
        PlacementPlanner.from(before)
            .slotsPerDevice(2)
            .plan(ExpertLoad.of(new long[][] {{1, 1, 1, 1, 1, 1}}));
    assertEquals(List.of(), plan.copies());
    assertCopiesLeadThere(before, plan);
    assertEquals(1, plan.notes().size());
    int displaced = holders(plan.placement(), 0, 0).contains(1) ? 3 : 2;
    assertTrue(plan.notes().get(0).contains(displaced + " of the replicas change slot"));
  }

  @Test
  void aThousandShiftsFailuresAndRejoinsLeaveNoExpertUnserved() {
    wander(new Random(4), Devices.of(16, 4), 64, 8, 1, 1000);
  }

  @Property(tries = 300, seed = "5")
  void anyClusterKeepsItsRulesThroughChanges(@ForAll long seed) {
    Random random = new Random(seed);
    int count = 2 + random.nextInt(9);
    Devices cluster = Devices.onNodes(random.ints(count, 0, 1 + random.nextInt(4)).toArray());
    if (random.nextBoolean()) {
      cluster = cluster.withSpeeds(random.ints(count, 1, 4).asDoubleStream().toArray());
    }
    int groups = random.nextBoolean() ? 1 : 2 + random.nextInt(5);
    int minReplicas = groups == 1 ? 1 + random.nextInt(2) : 1;
    wander(random, cluster, groups * (1 + random.nextInt(16 / groups)), groups, minReplicas, 8);
  }

  private static void wander(
      Random random, Devices cluster, int experts, int groups, int minReplicas, int events) {
    ExpertLoad base = lopsided(random, 1, experts);
    PlacementPlanner first =
        PlacementPlanner.of(cluster, cluster.ranks()).groups(groups).minReplicas(minReplicas);
    PlacementPlan plan = withEnoughSlots(first, base);
    assertKeepsRules(plan, groups, minReplicas);
    for (int event = 0; event < events; event++) {
      Placement before = plan.placement();
      PlacementPlanner planner =
          PlacementPlanner.from(before).devices(changed(before.devices(), random));
      if (random.nextInt(4) == 0) {
        planner.slotsPerDevice(1 + random.nextInt(Math.min(experts, 8)));
      }
      if (random.nextInt(8) == 0) {
        planner.afresh();
      } else if (random.nextBoolean()) {
        planner.maxCopied(random.nextDouble() / 2);
      }
      plan = withEnoughSlots(planner, shifted(base, random, 0.5));
      assertKeepsRules(plan, groups, minReplicas);
      assertCopiesLeadThere(before, plan);
    }
  }

  private static Devices changed(Devices devices, Random random) {
    int id = random.nextInt(devices.count());
    int[] ids = random.nextInt(4) == 0 ? devices.idsOn(devices.nodeOf(id)) : new int[] {id};
    return switch (random.nextInt(3)) {
      case 0 -> devices.ranks() - ids.length >= 2 ? devices.withFailed(ids) : devices;
      case 1 -> devices.withJoined(ids);
      default -> devices;
    };
  }

  /** Takes the number that a refusal names, which must then work. */
  private static PlacementPlan withEnoughSlots(PlacementPlanner planner, ExpertLoad load) {
    try {
      return planner.plan(load);
    } catch (IllegalArgumentException refusal) {
      Matcher remedy = REMEDY.matcher(refusal.getMessage());
      assertTrue(remedy.find(), refusal.getMessage());
      return planner.slotsPerDevice(Integer.parseInt(remedy.group(1))).plan(load);
    }
  }
}
