package io.moegating.cluster.placement;

import static io.moegating.cluster.placement.Checks.assertCopiesLeadThere;
import static io.moegating.cluster.placement.Checks.assertKeepsRules;
import static io.moegating.cluster.placement.Checks.lopsided;
import static io.moegating.cluster.placement.Checks.shifted;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.cluster.placement.PlacementPlan.Action;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RebalancingTest {
  private final Random random = new Random(2);
  private final ExpertLoad morning = lopsided(random, 4, 256);
  private final ExpertLoad evening = shifted(morning, random, 0.3);
  private final Placement current =
      PlacementPlanner.of(Devices.of(32, 4), 288).plan(morning).placement();

  @Test
  void leavesAPlacementThatStillFits() {
    PlacementPlan plan = PlacementPlanner.from(current).plan(morning);
    assertEquals(current, plan.placement());
    assertEquals(Collections.nCopies(4, Action.KEPT), plan.actions());
  }

  @Test
  void buysMoreBalanceWithMoreCopiesAndStaysInTheLimit() {
    double last = 0;
    for (double share : new double[] {0, 0.02, 0.05, 0.1}) {
      PlacementPlan plan = PlacementPlanner.from(current).maxCopied(share).plan(evening);
      assertKeepsRules(plan, 1, 1);
      assertCopiesLeadThere(current, plan);
      assertTrue(plan.copiedShare() <= share && plan.balancedness() > last);
      last = plan.balancedness();
    }
    assertTrue(last > 0.98);
  }

  @Test
  void copiesOnlyWhereTheGainOutweighsTheCost() {
    assertEquals(List.of(), PlacementPlanner.from(current).copyCost(1000).plan(evening).copies());
    assertEquals(List.of(), PlacementPlanner.from(current).tolerance(0.5).plan(evening).copies());
    PlacementPlan dear = PlacementPlanner.from(current).copyCost(1).plan(evening);
    assertFalse(dear.copies().isEmpty());
    assertTrue(dear.copiedShare() < PlacementPlanner.from(current).plan(evening).copiedShare() / 2);
  }

  @Test
  void givesANewlyHotExpertMoreReplicas() {
    double[][] counts = {
      morning.counts(0), morning.counts(1), morning.counts(2), morning.counts(3)
    };
    counts[1][5] = 60_000;
    PlacementPlan plan = PlacementPlanner.from(current).plan(ExpertLoad.of(counts));
    assertEquals(List.of(Action.KEPT, Action.MOVED, Action.KEPT, Action.KEPT), plan.actions());
    assertTrue(Checks.holders(plan.placement(), 1, 5).size() >= 5);
    assertTrue(plan.balancedness() > 0.995);
  }

  @Test
  void plansAfreshWhereMovesGetStuckOrOnRequest() {
    Placement pairs = PlacementPlanner.of(Devices.of(144), 288).plan(morning).placement();
    PlacementPlan free = PlacementPlanner.from(pairs).copyCost(0).plan(evening);
    assertTrue(free.actions().contains(Action.AFRESH));
    assertCopiesLeadThere(pairs, free);

    PlacementPlan forced = PlacementPlanner.from(current).afresh().plan(evening);
    assertCopiesLeadThere(current, forced);
    assertTrue(forced.balancedness() > 0.999 && forced.copiedShare() < 0.85);
  }

  @Test
  void movesWholeGroupsWhenTheirNodesAreTheLimit() {
    Placement grouped =
        PlacementPlanner.of(Devices.of(32, 4), 288).groups(8).plan(morning).placement();
    PlacementPlan plan = PlacementPlanner.from(grouped).plan(lopsided(random, 4, 256));
    assertKeepsRules(plan, 8, 1);
    assertCopiesLeadThere(grouped, plan);
    assertTrue(plan.actions().contains(Action.REGROUPED));
    assertEquals(plan.upperBound(), plan.balancedness(), 0.015);
  }

  @Test
  void replacesAnExpertThatIsTwiceOnADevice() {
    Placement doubled = Placement.of(new int[][] {{0, 1, 0, 2, 3, 1}}, 4, Devices.of(2));
    PlacementPlan plan =
        PlacementPlanner.from(doubled)
            .maxCopied(0)
            .plan(ExpertLoad.of(new long[][] {{4, 3, 2, 1}}));
    assertKeepsRules(plan, 1, 1);
    assertCopiesLeadThere(doubled, plan);
    assertEquals(1, plan.copies().size());
    assertTrue(plan.notes().get(0).contains("over the limit of 0"));
  }

  @Test
  void noiseCausesNoMovesAndALastingShiftDoes() {
    for (double noise : new double[] {0.05, 0.2}) {
      List<ExpertLoad> history = new ArrayList<>(noisy(morning, noise, 8));
      assertFalse(PlacementPlanner.from(current).plan(history.get(7)).copies().isEmpty());
      assertEquals(
          List.of(), PlacementPlanner.from(current).plan(ExpertLoad.smoothed(history)).copies());

      ExpertLoad later = shifted(morning, random, 0.6);
      history.addAll(noisy(later, noise, 8));
      PlacementPlan plan = PlacementPlanner.from(current).plan(ExpertLoad.smoothed(history));
      assertEquals(Collections.nCopies(4, Action.MOVED), plan.actions());
      assertTrue(plan.placement().balancedness(later) > current.balancedness(later) + 0.2);
    }
  }

  @Test
  void takesTwoVeryDifferentLoadsForAShift() {
    ExpertLoad both = ExpertLoad.smoothed(List.of(morning, shifted(morning, random, 0.5)));
    assertTrue(PlacementPlanner.from(current).plan(both).balancedness() > 0.99);
  }

  @Test
  void measuresNoiseAmongTheStepsOfOneRecording() {
    ExpertLoad sum = ExpertLoad.sum(noisy(morning, 0.1, 6));
    assertTrue(current.balancedness(sum) < 0.98);
    PlacementPlan plan = PlacementPlanner.from(current).plan(sum);
    assertEquals(List.of(), plan.copies());
    assertEquals(
        List.of("the load's noise explains the imbalance in 4 of the layers"), plan.notes());
  }

  @Test
  void weighsLaterLoadsMore() {
    List<ExpertLoad> history =
        List.of(ExpertLoad.of(new long[][] {{30, 0}}), ExpertLoad.of(new long[][] {{0, 30}}));
    assertArrayEquals(new double[] {10, 20}, ExpertLoad.smoothed(history, 1).counts(0), 1e-12);
  }

  private List<ExpertLoad> noisy(ExpertLoad load, double noise, int count) {
    return Stream.generate(() -> shifted(load, random, noise)).limit(count).toList();
  }
}
