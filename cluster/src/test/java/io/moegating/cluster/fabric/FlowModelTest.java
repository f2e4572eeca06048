package io.moegating.cluster.fabric;

import static io.moegating.cluster.fabric.Collective.ALLREDUCE;
import static io.moegating.cluster.fabric.Collective.ALLTOALL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.cluster.fabric.Advice.Method;
import io.moegating.cluster.fabric.FlowModel.PathChoice;
import io.moegating.cluster.fabric.Topology.Link;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class FlowModelTest {
  private static final long GB = 1_000_000_000;

  /** With no constants, so that a time is the wire's alone. */
  private static FlowModel.Builder ideal(String text) {
    return FlowModel.builder(Topology.parse(text + ",latency=0")).overheadSeconds(0).efficiency(1);
  }

  @ParameterizedTest
  @CsvSource({"4x4x4, 5", "16x16x16, 20", "16x24x24, 30"})
  void anAllToAllOfAMegabyteMeetsTheTorusBound(String shape, double microseconds) {
    Cost cost = ideal("torus:" + shape).build().cost(ALLTOALL, 1_000_000);
    assertEquals(microseconds * 1e-6, cost.seconds(), 1e-12);
  }

  @ParameterizedTest
  @ValueSource(strings = {"torus:4x6x8", "torus:5x7x3,wrap=yes", "torus:2x9,wrap=yes"})
  void usingSymmetryChangesNothing(String text) {
    int chips = Topology.parse(text).devices();
    for (PathChoice choice : PathChoice.values()) {
      FlowModel model = ideal(text).pathChoice(choice).trials(0).build();
      Cost quick = model.cost(ALLTOALL, GB);
      Cost full = model.cost(Traffic.uniform(chips, (double) GB / chips));
      assertEquals(full.lineRateSeconds(), quick.lineRateSeconds(), 1e-12);
      assertEquals(full.seconds(), quick.seconds(), 0.03 * full.seconds());
      assertEquals(full.flows(), quick.flows());
      assertEquals(full.bytes(), quick.bytes(), 1);
    }
  }

  @ParameterizedTest
  @CsvSource({"ALLREDUCE, 375", "ALLTOALL, 46.875"})
  void twoServersOnFourRailsReachTheirCeilings(Collective collective, double busGigabytes) {
    Cost cost = ideal("rail:servers=2,rails=4").build().cost(collective, GB);
    assertEquals(busGigabytes, collective.busFactor(16) / cost.lineRateSeconds(), 1e-9);
  }

  @ParameterizedTest
  @EnumSource(Collective.class)
  void aCollectiveSendsWhatEachDeviceLacks(Collective collective) {
    for (String text : List.of("hccs:servers=3,gpus=4", "torus:3x4", "rail:servers=12,gpus=1")) {
      double buffers =
          switch (collective) {
            case ALLREDUCE -> 22;
            case ALLGATHER, REDUCESCATTER, ALLTOALL, BROADCAST -> 11;
          };
      double sent = ideal(text).build().cost(collective, GB).bytes() / GB;
      assertEquals(buffers, sent, 1e-9, text);
    }
  }

  @Test
  void pxnKeepsTrafficOffTheSpines() {
    String rails = "rail:servers=4,spines=2,oversubscription=4,pxn=";
    Cost with = ideal(rails + "yes").build().cost(ALLTOALL, GB);
    Cost without = ideal(rails + "no").pathChoice(PathChoice.EVEN).build().cost(ALLTOALL, GB);
    assertEquals(24 / 32.0 / 50, with.lineRateSeconds(), 1e-12);
    assertEquals(with.seconds(), with.tailSeconds());
    assertEquals(4 * 21 / 32.0 / 50, without.lineRateSeconds(), 1e-12);
    Topology topology = Topology.parse(rails + "no");
    assertEquals("leaf0 -> spine0", topology.nameOf(without.bottleneck().orElseThrow().link()));
  }

  /** The fullest of four bins has 1, 2, 3 or 4 of four balls with chances 24, 180, 48, 4 in 256. */
  @Test
  void fourFlowsOnFourUplinksCollideAsBallsInBins() {
    Traffic across = Traffic.of(8, (from, to) -> to == from + 4 ? 50e9 : 0);
    for (String uplinks : List.of("spines=4", "spines=1,cables=4")) {
      String text = "leaf-spine:leaves=2,servers-per-leaf=4," + uplinks;
      Cost hashed = ideal(text).trials(20_000).build().cost(across);
      assertEquals(2, hashed.seconds(), 1e-9);
      assertEquals(4, hashed.tailSeconds(), 1e-9);
      assertEquals(1, ideal(text).pathChoice(PathChoice.EVEN).build().cost(across).seconds(), 1e-9);
      assertTrue(ideal(text).queuePairs(64).build().cost(across).tailSeconds() < 1.5);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "leaf-spine:spines=4,leaves=4,servers-per-leaf=2,gpus=8,oversubscription=3",
        "clos:pods=2,spines=2,leaves=2,servers-per-leaf=12,core-oversubscription=2",
        "torus:4x4x4"
      })
  void normalLoadsAgreeWithDrawnHashings(String text) {
    Cost drawn = ideal(text).pathChoice(PathChoice.ECMP).build().cost(ALLTOALL, GB);
    Cost normal = ideal(text).pathChoice(PathChoice.ECMP).trials(0).build().cost(ALLTOALL, GB);
    assertEquals(1000, drawn.trials());
    assertEquals(0, normal.trials());
    assertTrue(drawn.seconds() > 1.05 * drawn.lineRateSeconds());
    assertEquals(drawn.seconds(), normal.seconds(), 0.04 * drawn.seconds());
    assertEquals(drawn.tailSeconds(), normal.tailSeconds(), 0.06 * drawn.tailSeconds());
  }

  @Test
  void theSeedDecidesTheAnswerWhateverTheThreadsDo() {
    String text = "clos:pods=4,spines=4,leaves=4,servers-per-leaf=64,oversubscription=2";
    Cost first = ideal(text).build().cost(ALLTOALL, GB);
    assertEquals(first, ideal(text).build().cost(ALLTOALL, GB));
    assertNotEquals(first, ideal(text).seed(2).build().cost(ALLTOALL, GB));
  }

  @ParameterizedTest
  @CsvSource({"1000, FUSE", "4000000, DIRECT", "4000000000, PIPELINE"})
  void advisesByMessageSize(long size, Method method) {
    Advice advice = FlowModel.of(Topology.parse("rail:servers=2")).cost(ALLTOALL, size).advice();
    assertEquals(method, advice.method());
    assertEquals(size / 16.0, advice.messageBytes(), 1e-6);
    assertEquals(method == Method.FUSE, advice.messageBytes() < advice.fuseBelowBytes());
    assertEquals(method == Method.PIPELINE, advice.messageBytes() >= advice.pipelineAboveBytes());
    assertEquals(method == Method.DIRECT, advice.count() == 1);
  }

  @Test
  void aRingPaysItsLatencyAtEveryStep() {
    FlowModel model = FlowModel.of(Topology.parse("nvlink:servers=10,gpus=1,latency=1us"));
    assertEquals(2e-6, model.cost(ALLTOALL, 1).latencySeconds(), 1e-15);
    assertEquals(18 * 2e-6, model.cost(ALLREDUCE, 1).latencySeconds(), 1e-15);
  }

  @Test
  void nothingToSendCostsNothing() {
    assertEquals(0, FlowModel.of(Topology.parse("torus:1")).cost(ALLREDUCE, GB).seconds());
    assertEquals(0, FlowModel.of(Topology.parse("dgx1")).cost(ALLTOALL, 0).seconds());
  }

  @Test
  void refusesMoreDevicesThanThereAre() {
    FlowModel model = FlowModel.of(Topology.parse("dgx1"));
    assertThrows(IllegalArgumentException.class, () -> model.cost(Traffic.uniform(9, 1)));
  }

  @Property(tries = 200, seed = "2")
  void meanLoadsAreThoseOfFollowingEveryShortestPath(@ForAll long seed, @ForAll boolean hashes) {
    Random random = new Random(seed);
    Topology topology = Graphs.random(random);
    double[][] bytes = new double[topology.devices()][topology.devices()];
    double[] expected = new double[topology.links().size()];
    for (int to = 0; to < bytes.length; to++) {
      int[] distances = distancesTo(topology, to);
      for (int from = 0; from < bytes.length; from++) {
        bytes[from][to] = random.nextBoolean() ? random.nextInt(1000) : 0;
        follow(topology, distances, hashes, from, bytes[from][to], expected);
      }
    }
    Cables cables = new Cables(topology, new BitSet());
    Loads loads = Loads.of(cables, Traffic.of(bytes), new Hashing(hashes, 1, 0, 1));
    for (int cable = 0; cable < cables.count; cable++) {
      assertEquals(expected[cables.link[cable]], loads.mean[cable], 1e-9);
    }
  }

  private static int[] distancesTo(Topology topology, int receiver) {
    int[] distances = new int[topology.nodes().size()];
    Arrays.fill(distances, distances.length);
    distances[receiver] = 0;
    for (int round = 0; round < distances.length; round++) {
      for (Link link : topology.links()) {
        distances[link.from()] = Math.min(distances[link.from()], distances[link.to()] + 1);
      }
    }
    return distances;
  }

  private static void follow(
      Topology topology, int[] distances, boolean hashes, int node, double bytes, double[] loads) {
    List<Link> nearer =
        IntStream.of(topology.linksFrom(node))
            .mapToObj(topology.links()::get)
            .filter(link -> distances[link.to()] == distances[node] - 1)
            .toList();
    double rates = nearer.stream().mapToDouble(Link::bytesPerSecond).sum();
    for (Link link : nearer) {
      double share = hashes ? bytes / nearer.size() : bytes * link.bytesPerSecond() / rates;
      loads[topology.links().indexOf(link)] += share;
      follow(topology, distances, hashes, link.to(), share, loads);
    }
  }
}
