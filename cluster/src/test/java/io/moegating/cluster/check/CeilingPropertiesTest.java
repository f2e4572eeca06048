package io.moegating.cluster.check;

import static io.moegating.cluster.check.CeilingsTest.cluster;
import static io.moegating.cluster.fabric.Collective.ALLTOALL;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.moegating.cluster.check.CheckReport.Target;
import io.moegating.cluster.fabric.Collective;
import java.io.IOException;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class CeilingPropertiesTest {
  @Property(tries = 200, seed = "1")
  void railsNeededAreTheFewestThatReachTheTarget(
      @ForAll Collective collective,
      @ForAll @IntRange(min = 2, max = 300) int nodes,
      @ForAll @IntRange(min = 1, max = 72) int gpus,
      @ForAll @IntRange(min = 2, max = 16) int rails)
      throws IOException {
    double ceiling =
        cluster(nodes, gpus, rails).target(collective, 1).run().targets().get(0).ceiling().busbw();
    Target exact = cluster(nodes, gpus, rails).target(collective, ceiling).run().targets().get(0);
    Target fewer =
        cluster(nodes, gpus, rails - 1).target(collective, ceiling).run().targets().get(0);
    Target more =
        cluster(nodes, gpus, rails).target(collective, ceiling * 1.001).run().targets().get(0);
    assertEquals(
        List.of(true, false, false),
        List.of(exact.reachable(), fewer.reachable(), more.reachable()));
    assertEquals(rails, exact.railsNeeded());
    assertEquals(rails, fewer.railsNeeded());
    assertEquals(rails + 1, more.railsNeeded());
  }

  @Property(tries = 50, seed = "1")
  void allToAllAtItsCeilingFillsTheRails(
      @ForAll @IntRange(min = 2, max = 9) int nodes, @ForAll @IntRange(min = 1, max = 8) int gpus)
      throws IOException {
    double algbw =
        cluster(nodes, gpus, 4).target(ALLTOALL, 1).run().targets().get(0).ceiling().algbw();
    double leaving = 0;
    for (int from = 0; from < gpus; from++) {
      for (int to = gpus; to < nodes * gpus; to++) {
        leaving += algbw / (nodes * gpus);
      }
    }
    assertEquals(200, leaving, 1e-9);
  }
}
