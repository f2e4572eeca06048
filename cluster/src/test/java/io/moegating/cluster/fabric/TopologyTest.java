package io.moegating.cluster.fabric;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.formats.FileException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopologyTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          leaf-spine:spines=2,leaves=3,servers-per-leaf=4,cables=2  | 12 | 17 | 36
          leaf-spine:spines=2,leaves=2,servers-per-leaf=1,gpus=4    |  8 | 14 | 40
          three-tier:pods=2,leaves=2,servers-per-leaf=3             | 12 | 22 | 56
          clos:pods=2,spines=2,leaves=2,servers-per-leaf=2          |  8 | 20 | 48
          rail:nodes=2,rails=4,spines=0                             | 16 | 30 | 80
          nvlink:gpus=72                                            | 72 | 73 | 144
          hccs:servers=2                                            | 16 | 17 | 144
          torus:4x4x4                                               | 64 | 64 | 384
          torus:2x2x2,pods=2                                        | 16 | 19 | 84
          dgx1                                                      |  8 |  8 | 32
          ndv2:2                                                    | 16 | 16 | 66
          ndv2:4                                                    | 32 | 33 | 136
          dgx2:2                                                    | 32 | 34 | 80
          """)
  void buildsEachFamilyAndKeepsItInAFile(String text, int devices, int nodes, int links)
      throws FileException {
    Topology topology = Topology.parse(text);
    assertEquals(devices, topology.devices());
    assertEquals(nodes, topology.nodes().size());
    assertEquals(links, topology.links().size());

    topology.write(folder.resolve("t.json"));
    Topology read = Topology.read(folder.resolve("t.json"));
    assertEquals(topology.nodes(), read.nodes());
    assertEquals(topology.forwarding(), read.forwarding());
    assertEquals(Set.copyOf(topology.links()), Set.copyOf(read.links()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ring:8                                     | no such family
          torus                                      | needs a shape
          torus:4x0                                  | '0' is not a whole number
          torus:4000x4000x4000                       | over the limit
          torus:4x4,rate=100                         | rate: '100' is not a rate
          torus:4x4,speed=1G                         | unknown key speed; the keys are wrap
          rail:servers=2,nodes=2                     | servers is given twice
          rail:servers=2,rails=3                     | cannot share 3 rails
          rail:servers=2,spines=0,pxn=no             | needs pxn=yes
          rail:servers=2,up=1G,oversubscription=3    | not both
          leaf-spine:spines=2                        | it needs leaves=N
          """)
  void refusesWithTheCause(String text, String cause) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> Topology.parse(text)).getMessage();
    assertTrue(String.valueOf(message).contains(cause), message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          rail:nodes=2,pxn=no                               | rail:servers=13,pxn=no
          hccs                                              | hccs:servers=13
          leaf-spine:spines=2,leaves=2,servers-per-leaf=10  | leaf-spine:spines=2,leaves=10,servers-per-leaf=10
          torus:2x4x4                                       | torus:4x4x8
          torus:4x4,pods=2                                  | torus:4x4,pods=7
          ndv2:2                                            | ndv2:13
          dgx1                                              | none
          """)
  void growsToAHundredDevices(String text, String grown) {
    assertEquals(grown, Topology.parse(text).grownTo(100).map(Topology::name).orElse("none"));
  }

  @Test
  void refusesMoreCablesThanALinkCanCount() throws IOException {
    String link = "{'from': 'a', 'to': 'b', 'rate': '1G', 'cables': 262144},";
    String json = "{'nodes': ['a', 'b'], 'links': [" + link.repeat(8192) + "]}";
    Path file = Files.writeString(folder.resolve("t.json"), json.replace('\'', '"'));
    String message = assertThrows(FileException.class, () -> Topology.read(file)).getMessage();
    assertTrue(message.contains("from a to b is over the limit of 2147483647 cables"), message);
  }

  @Test
  void readsAVersionOneFileAndDoesNotGrowIt() throws FileException {
    Topology racks =
        Topology.read(
            Path.of(System.getProperty("moe.root"), "examples/topologies/two-racks.json"));
    int link = racks.findLink(racks.findNode("spine0").orElseThrow(), 8).orElseThrow();
    assertEquals(new Topology.Link(10, 8, 50e9, 0.5e-6, 2), racks.links().get(link));
    assertEquals(8, racks.devices());
    assertTrue(racks.grownTo(9).isEmpty());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'version': 2, 'nodes': [], 'links': []                                     | format version 2
          'nodes': ['a']                                                             | a list named links
          'nodes': [], 'links': []                                                   | from 1 to
          'nodes': ['a', 'a'], 'links': []                                           | two nodes are named 'a'
          'nodes': ['a'], 'links': [{'from': 'a', 'to': 'b', 'rate': '1G'}]          | names 'b'
          'nodes': ['a'], 'links': [{'from': 'a', 'to': 'a', 'rate': '1G'}]          | joins a node to itself
          'nodes': ['a', 'b'], 'links': [{'from': 'a', 'to': 'b'}]                   | lacks rate
          'nodes': ['a', 'b'], 'links': [{'from': 'a', 'to': 'b', 'speed': '1G'}]    | unknown key 'speed'
          """)
  void refusesAFileWithTheCause(String fields, String cause) throws IOException {
    Path file = Files.writeString(folder.resolve("t.json"), "{" + fields.replace('\'', '"') + "}");
    String message = assertThrows(FileException.class, () -> Topology.read(file)).getMessage();
    assertTrue(message.contains(cause), message);
  }
}
