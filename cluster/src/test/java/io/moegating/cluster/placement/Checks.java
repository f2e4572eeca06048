package io.moegating.cluster.placement;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.cluster.placement.PlacementPlan.Copy;
import io.moegating.cluster.placement.PlacementPlan.Origin;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.function.Executable;

/** What must hold of any plan, worked out from its public face alone. */
final class Checks {
  private Checks() {}

  static ExpertLoad lopsided(Random random, int layers, int experts) {
    double[][] ones = new double[layers][experts];
    Arrays.stream(ones).forEach(row -> Arrays.fill(row, 1000));
    return shifted(ExpertLoad.of(ones), random, 0.8);
  }

  static ExpertLoad shifted(ExpertLoad load, Random random, double spread) {
    double[][] rows =
        IntStream.range(0, load.layers()).mapToObj(load::counts).toArray(double[][]::new);
    for (double[] row : rows) {
      Arrays.setAll(row, expert -> row[expert] * StrictMath.exp(spread * random.nextGaussian()));
    }
    return ExpertLoad.of(rows);
  }

  static List<Integer> holders(Placement placement, int layer, int expert) {
    int[] slots = placement.slotToExpert(layer);
    return IntStream.range(0, slots.length)
        .filter(slot -> slots[slot] == expert)
        .mapToObj(slot -> placement.devices().idOf(slot / placement.slotsPerDevice()))
        .toList();
  }

  static void assertKeepsRules(PlacementPlan plan, int groups, int minReplicas) {
    Placement placement = plan.placement();
    Devices devices = placement.devices();
    boolean hasNodes = Arrays.stream(devices.nodesByRank()).distinct().count() > 1;
    boolean isGrouped = groups > 1 && plan.notes().stream().noneMatch(n -> n.contains("groups"));
    for (int layer = 0; layer < placement.layers(); layer++) {
      Set<List<Integer>> homes = new HashSet<>();
      for (int expert = 0; expert < placement.experts(); expert++) {
        List<Integer> holders = holders(placement, layer, expert);
        List<Integer> nodes = holders.stream().map(devices::nodeOf).distinct().toList();
        assertEquals(holders.size(), Set.copyOf(holders).size(), "an expert twice on a device");
        assertTrue((hasNodes ? nodes : holders).size() >= minReplicas, "too few replicas");
        int group = expert * groups / placement.experts();
        nodes.forEach(node -> homes.add(List.of(group, node)));
      }
      assertTrue(!isGrouped || homes.size() == groups, "a group on two nodes");
    }
    assertTrue(plan.balancedness() <= plan.upperBound() + 1e-12, "above the bound");
  }

  /** Replays the copies on the old placement, which must give the new one. */
  static void assertCopiesLeadThere(Placement before, PlacementPlan plan) {
    Placement after = plan.placement();
    Devices devices = after.devices();
    int size = after.slotsPerDevice();
    for (int layer = 0; layer < after.layers(); layer++) {
      int number = after.layerNumbers().get(layer);
      List<Copy> copies = plan.copies().stream().filter(copy -> copy.layer() == number).toList();
      int[] wanted = after.slotToExpert(layer);
      int[] slots = new int[wanted.length];
      for (int slot = 0; slot < slots.length; slot++) {
        int rank = before.devices().rankOf(devices.idOf(slot / size));
        int[] old = rank < 0 ? new int[0] : before.expertsOn(layer, rank);
        int expert = wanted[slot];
        int was =
            IntStream.range(0, old.length).filter(at -> old[at] == expert).findFirst().orElse(-1);
        slots[slot] = was == slot % size || was >= size ? expert : -1;
      }
      Origin previous = Origin.SAME_NODE;
      for (Copy copy : copies) {
        List<Integer> holders = holders(before, layer, copy.expert());
        assertFalse(holders.contains(copy.device()), "a needless copy");
        assertNearest(
            copy, holders.stream().filter(id -> devices.rankOf(id) >= 0).toList(), devices);
        assertTrue(previous.compareTo(copy.origin()) <= 0, "not nearest first");
        previous = copy.origin();
        slots[devices.rankOf(copy.device()) * size + copy.slot()] = copy.expert();
      }
      assertEquals(Arrays.toString(wanted), Arrays.toString(slots));
    }
  }

  private static void assertNearest(Copy copy, List<Integer> live, Devices devices) {
    List<Integer> near =
        live.stream().filter(id -> devices.nodeOf(id) == devices.nodeOf(copy.device())).toList();
    Origin origin =
        live.isEmpty() ? Origin.CHECKPOINT : near.isEmpty() ? Origin.OTHER_NODE : Origin.SAME_NODE;
    assertEquals(origin, copy.origin());
    assertEquals(live.isEmpty(), copy.source().isEmpty());
    copy.source().ifPresent(id -> assertTrue((near.isEmpty() ? live : near).contains(id)));
  }

  static void assertRefused(String cause, Executable call) {
    assertSays(cause, assertThrows(IllegalArgumentException.class, call));
  }

  static void assertSays(String cause, Exception refusal) {
    assertTrue(refusal.getMessage().contains(cause), refusal.getMessage());
  }
}
