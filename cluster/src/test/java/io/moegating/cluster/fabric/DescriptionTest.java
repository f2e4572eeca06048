package io.moegating.cluster.fabric;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.cluster.fabric.Topology.Link;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DescriptionTest {
  private static final String LEAF_SPINE =
      "leaf-spine:spines=16,servers-per-leaf=64,down=25G,spine-ports=48,spine-uplinks=16,spine-rate=100G";

  private static Description describe(String text) {
    return Description.of(Topology.parse(text));
  }

  @Test
  void theWorkedLeafSpineHas3072ServersAndDoesNotBlock() {
    Description fabric = describe(LEAF_SPINE + ",leaves=48,up=100G");
    assertEquals(3072, fabric.servers());
    assertEquals(768, fabric.tiers().get(1).cablesBelow());
    assertEquals(1, fabric.tiers().get(0).oversubscription().orElseThrow());
    assertEquals(3, fabric.tiers().get(1).oversubscription().orElseThrow());
    assertEquals(4, fabric.hops().most());
    assertEquals(3, fabric.hops().mostSwitches());
    assertEquals(1536 * 25e9 / 8, fabric.bisection().bytesPerSecond());
    assertEquals(List.of(), fabric.notes());
  }

  @Test
  void flagsSlowUplinksMismatchedPortsAndTooManyLeaves() {
    assertEquals(
        List.of(
            "the leaves need 50 ports of each spine, which has 48",
            "the leaves' uplinks of 25G do not match the spines' ports of 100G",
            "the leaf tier is oversubscribed 4:1, past the customary 3:1"),
        describe(LEAF_SPINE + ",leaves=50,up=25G").notes());
  }

  @Test
  void flagsOnlyWhatIsPastThreeToOneAndMultipliesTiers() {
    String pods = "three-tier:pods=2,leaves=2,servers-per-leaf=48,down=10G,cables=2,";
    assertEquals(List.of(), describe(pods + "up=40G").notes());
    assertEquals(
        List.of("the tiers together are oversubscribed 6:1, past the customary 3:1"),
        describe(pods + "up=40G,core-oversubscription=2").notes());
  }

  @ParameterizedTest
  @CsvSource({
    "4x4x4, 64, 192, 6, 3, 32",
    "16x16x16, 4096, 12288, 24, 12, 512",
    "16x24x24, 9216, 27648, 32, 16, 768",
    "2x2x4, 16, 28, 5, 2.25, 4"
  })
  void givesTheTorusTable(String shape, int chips, int links, int diameter, double mean, int cut) {
    Description torus = describe("torus:" + shape);
    assertEquals(chips, torus.servers());
    assertEquals(links, torus.cables());
    assertEquals(diameter, torus.hops().most());
    assertEquals(mean, torus.hops().mean());
    assertEquals(cut, torus.bisection().cables());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          clos:pods=2,spines=2,leaves=2,servers-per-leaf=2 |  8 | 6 | 5 | 200
          rail:servers=4                                   |  4 | 4 | 2 | 800
          rail:servers=4,pxn=no                            |  4 | 4 | 3 | 800
          hccs:servers=3                                   |  3 | 2 | 1 | 400
          nvlink:gpus=72                                   |  1 | 2 | 1 | 16200
          torus:4x4x4,pods=2,oversubscription=2            | 128 | 6 | 3 | 400
          dgx1                                             |  1 | 2 | 0 | 150
          """)
  void describesEachFamily(String text, int servers, int links, int switches, double gigabytes) {
    Description fabric = describe(text);
    assertEquals(servers, fabric.servers());
    assertEquals(links, fabric.hops().most());
    assertEquals(switches, fabric.hops().mostSwitches());
    assertEquals(gigabytes * 1e9, fabric.bisection().bytesPerSecond(), 1);
  }

  @Test
  void saysWhenDevicesAreCutOff() {
    Description parted =
        Description.of(Topology.builder("parted", 3).connect(0, 1, 1e9, 0).build());
    assertFalse(parted.hops().isConnected());
    assertTrue(parted.notes().contains("some devices have no path to others"));
    assertEquals(0, parted.bisection().bytesPerSecond());
  }

  @Property(tries = 200, seed = "1")
  void theBisectionIsTheLeastOfAllBalancedCuts(@ForAll long seed) {
    Topology topology = Graphs.random(new Random(seed));
    int devices = topology.devices();
    double least = Double.MAX_VALUE;
    for (int side = 0; side < 1 << topology.nodes().size(); side++) {
      if (Math.abs(2 * Integer.bitCount(side % (1 << devices)) - devices) <= 1) {
        double cut = 0;
        for (Link link : topology.links()) {
          cut += (side >> link.from() & 1) > (side >> link.to() & 1) ? link.bytesPerSecond() : 0;
        }
        least = Math.min(least, cut);
      }
    }
    assertEquals(least, Description.of(topology).bisection().bytesPerSecond());
  }
}
