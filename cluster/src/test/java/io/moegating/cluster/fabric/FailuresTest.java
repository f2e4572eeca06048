package io.moegating.cluster.fabric;

import static io.moegating.cluster.fabric.Collective.ALLREDUCE;
import static io.moegating.cluster.fabric.Collective.ALLTOALL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.cluster.fabric.Cost.Damage;
import io.moegating.cluster.fabric.FlowModel.PathChoice;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FailuresTest {
  private static final long GB = 1_000_000_000;
  private static final String FABRIC =
      "leaf-spine:spines=4,leaves=4,servers-per-leaf=8,oversubscription=2";

  private static FlowModel.Builder failing(String text, String... names) {
    FlowModel.Builder builder = FlowModel.builder(Topology.parse(text)).pathChoice(PathChoice.EVEN);
    Stream.of(names).forEach(builder::fail);
    return builder;
  }

  private static Cost allToAll(FlowModel.Builder builder) {
    return builder.build().cost(ALLTOALL, GB);
  }

  @Test
  void theOtherSpinesTakeALostOnesShare() {
    Cost whole = allToAll(failing(FABRIC));
    Cost cost = allToAll(failing(FABRIC, "spine2"));
    Damage damage = cost.damage().orElseThrow();
    assertEquals(whole.lineRateSeconds() * 4 / 3, cost.lineRateSeconds(), 1e-12);
    assertEquals(whole.seconds(), damage.intactSeconds());
    assertEquals(32 * 24, damage.reroutedFlows());
    assertEquals(24.0 * GB / 4, damage.reroutedBytes(), 1);

    Cost hashed = allToAll(failing(FABRIC, "spine:2").pathChoice(PathChoice.ECMP));
    assertEquals(32 * 24 / 4, hashed.damage().orElseThrow().reroutedFlows());
  }

  @ParameterizedTest
  @ValueSource(strings = {"leaf1-spine0", "spine0:leaf1", "link:leaf1-spine0", "leaf1 -> spine0"})
  void aLinkFailsBothWays(String name) {
    Damage damage = allToAll(failing(FABRIC, name)).damage().orElseThrow();
    assertEquals(List.of("leaf1-spine0"), damage.failed());
    assertEquals(2 * 8 * 24, damage.reroutedFlows());
  }

  @Test
  void aDeadPortIsReachedThroughItsIsland() {
    for (String pxn : List.of("yes", "no")) {
      Cost cost = allToAll(failing("rail:servers=2,pxn=" + pxn, "device3-leaf3"));
      assertEquals(16 * 15, cost.flows());
      assertTrue(cost.seconds() > cost.damage().orElseThrow().intactSeconds());
    }
  }

  @Test
  void aFailedDeviceTakesNoPart() {
    Cost cost = failing("rail:servers=2", "device3").build().cost(ALLREDUCE, GB);
    assertEquals(1, cost.damage().orElseThrow().lostDevices());
    assertEquals(2.0 * 14 * GB, cost.bytes(), 1);
    assertEquals(
        15 * 14, failing("rail:servers=2", "3").build().cost(Traffic.uniform(16, 1)).flows());
  }

  @Test
  void drawsDifferentTrunksByTheSeed() {
    List<String> failed = allToAll(failing(FABRIC, "links=3")).damage().orElseThrow().failed();
    assertEquals(3, failed.size());
    assertTrue(failed.stream().allMatch(name -> name.matches("leaf\\d-spine\\d")), "" + failed);
    assertEquals(failed, allToAll(failing(FABRIC, "links=3")).damage().orElseThrow().failed());
  }

  @Test
  void aTorusRoutesRoundOrSwapsInASpareCube() {
    Cost round = allToAll(failing("torus:8x8x8", "link:0-1"));
    assertTrue(round.seconds() > round.damage().orElseThrow().intactSeconds());
    assertTrue(round.damage().orElseThrow().reroutedFlows() > 0);

    Cost swapped = allToAll(failing("torus:8x8x8", "link:0-1", "device9").spareCubes(2));
    Damage damage = swapped.damage().orElseThrow();
    assertEquals(damage.intactSeconds(), swapped.seconds());
    assertEquals(
        List.of(1, 96, 0),
        List.of(damage.replacedCubes(), damage.reconfiguredCircuits(), damage.lostDevices()));
  }

  @Test
  void theOnlySpareGoesToTheFailedChip() {
    Damage damage =
        allToAll(failing("torus:4x4x8", "link:0-1", "link:1-2", "device127").spareCubes(1))
            .damage()
            .orElseThrow();
    assertEquals(0, damage.lostDevices());
    assertEquals(64, damage.reconfiguredCircuits());
    assertTrue(damage.reroutedFlows() > 0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          spine9      | give a node such as spine3, a link such as leaf0-spine3
          leaf0-leaf1 | no link joins the two
          links=17    | there are 16 to draw from
          spines=4    | no path is left from device8 to device0
          """)
  void refusesWithTheCause(String name, String cause) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> allToAll(failing(FABRIC, name)))
            .getMessage();
    assertTrue(message.contains(cause), message);
  }

  @Test
  void onlyATorusOfCubesHasOpticalSwitches() {
    assertThrows(
        IllegalArgumentException.class, () -> failing("torus:4x4x6").spareCubes(1).build());
  }
}
