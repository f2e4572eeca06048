package io.moegating.cli.fabric;

import static io.moegating.cli.Run.moe;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.cli.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Document;

class FabricCommandTest {
  private static final Path RACKS = Run.ROOT.resolve("examples/topologies/two-racks.json");

  @TempDir Path folder;

  static Document picture(Path file) throws Exception {
    return DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(file.toFile());
  }

  @Test
  void describesALeafSpine() throws IOException {
    String command =
        "fabric describe --topology leaf-spine:spines=16,leaves=48,servers-per-leaf=64,down=25G,up=25G";
    moe(command).assertPrints("3,072 servers", "4 links (3 switches)", "Warning: the leaf tier");
    JsonNode json = moe(command, "--json").json();
    assertEquals(3072, json.get("servers").asInt());
    assertEquals(4, json.get("oversubscription").asDouble());
    assertEquals(768, json.at("/tiers/1/cables_below").asInt());
  }

  @Test
  void anOddNumberOfServersStillGivesEachDeviceItsPort() {
    moe("fabric describe --topology rail:servers=3").assertPrints("8 cables, or 50 GB/s a device");
  }

  @ParameterizedTest
  @CsvSource({
    "torus:4x4x4, circle, 37",
    "torus:3x2, circle, 6",
    "dgx1, rect, 9",
    "rail:servers=2, rect, 29"
  })
  void drawsEachVisibleNode(String topology, String shape, int count) throws Exception {
    Path file = folder.resolve("t.svg");
    moe("fabric describe --topology", topology, "--svg", file).assertPrints();
    assertEquals(count, picture(file).getElementsByTagName(shape).getLength());
  }

  @Test
  void aNameFromAFileStaysText() throws Exception {
    Path file = folder.resolve("t.json");
    Files.writeString(file, Files.readString(RACKS).replace("leaf", "<b>&\\u001b"));
    Run run =
        moe("fabric describe --topology", file, "--svg", folder.resolve("t.svg"))
            .assertPrints("<b>&");
    assertFalse(run.out().contains("\u001b"));
    assertEquals(0, picture(folder.resolve("t.svg")).getElementsByTagName("b").getLength());
  }

  @Test
  void aSavedTopologyCostsTheSameAndIsNotOverwritten() throws IOException {
    Path file = folder.resolve("t.json");
    String text = "rail:servers=4,rails=4,down=25GB/s";
    moe("fabric describe --topology", text, "-o", file).assertPrints();
    String cost = "fabric cost --collective all_reduce --size 1GB --json --topology";
    assertEquals(moe(cost, text).json().get("time_us"), moe(cost, file).json().get("time_us"));
    moe("fabric describe --topology", file, "--svg", file).assertRefuses("it is an input");
  }

  @Test
  void findsTheSlowUplinkAndRoutesRoundIt() throws IOException {
    String command = "fabric cost --collective alltoall --size 64MB --topology";
    moe(command, RACKS)
        .assertPrints("Predicted", "in 1 hashing of 100", "spine1 -> leaf1", "pipeline in");
    JsonNode json = moe(command, RACKS, "--routing even --fail spine1 --json").json();
    assertEquals(16 * 8e6 / 50e9 * 1e6, json.get("line_rate_us").asDouble());
    assertEquals(32, json.at("/failures/rerouted_flows").asInt());
    assertTrue(json.get("time_us").asDouble() > json.get("line_rate_us").asDouble());
  }

  @Test
  void reconfiguresATorus() {
    moe("fabric cost --topology torus:4x4 --collective alltoall --size 1MB --fail 0-3")
        .assertRefuses("may be a link or a range");
    moe("fabric cost --topology torus:4x4x8 --collective alltoall --size 1MB --fail link:0-1 --ocs")
        .assertPrints("64 optical circuits, to swap in 1 spare cube", "0 flows");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          dgx1                                                  | give either --traffic
          dgx1 --collective alltoall                            | give either --traffic
          dgx1 --collective gossip --size 1                     | 'gossip' is not one of
          dgx1 --collective alltoall --size lots                | is not a size
          dgx1 --collective alltoall --size 1 --efficiency 87   | the efficiency is 87.0
          dgx1 --collective alltoall --size 1 --ocs             | optical switches need a torus
          dgx1 --collective alltoall --size 1 --queue-pairs 2   | give --routing ecmp
          dgx1 --traffic absent.csv                             | no such file
          absent.json --traffic absent.csv                      | absent.json: no such file
          mesh:4 --traffic absent.csv                           | no such family
          """)
  void refusesWithTheCause(String arguments, String cause) {
    moe("fabric cost --topology", arguments).assertRefuses(cause);
  }
}
