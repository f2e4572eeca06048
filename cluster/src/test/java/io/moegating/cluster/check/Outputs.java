package io.moegating.cluster.check;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.formats.FileException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** Made-up outputs of the tools, and what the tests ask of a report. */
final class Outputs {
  static final Path ROOT = Path.of(System.getProperty("moe.root"));
  static final Path EXAMPLE = ROOT.resolve("examples/two-nodes");
  static final String HEADER =
      "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n";
  static final String FOOTER = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1.5\n";

  private Outputs() {}

  static String example(String file) throws IOException {
    return Files.readString(EXAMPLE.resolve(file));
  }

  static Path write(Path folder, String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  /**
   * One adapter for each word, from mlx5_0 up. A word is a model's letter, in upper case for
   * InfiniBand, and then a rate, "-" for a port that is down, or "?" for one that is initialising.
   */
  static String ibstat(String ports) {
    StringBuilder text = new StringBuilder();
    int number = 0;
    for (String port : ports.split(" ", -1)) {
      char model = port.charAt(0);
      String rate = port.substring(1);
      String state =
          switch (rate) {
            case "-" -> "Down\n\t\tPhysical state: Polling\n\t\tRate: 400";
            case "?" -> "Initializing\n\t\tPhysical state: LinkUp\n\t\tRate: 400";
            default -> "Active\n\t\tPhysical state: LinkUp\n\t\tRate: " + rate;
          };
      text.append("CA 'mlx5_" + number++ + "'\n\tCA type: MT" + Character.toUpperCase(model))
          .append("\n\tNumber of ports: 1\n\tFirmware version: 1.0\n\tPort 1:\n\t\tState: " + state)
          .append("\n\t\tLink layer: ")
          .append(Character.isUpperCase(model) ? "InfiniBand\n" : "Ethernet\n");
    }
    return text.toString();
  }

  /** A GPU for each row, which gives its links to mlx5_0, mlx5_1 and so on. */
  static String topo(String... rows) {
    StringBuilder titles = new StringBuilder();
    StringBuilder body = new StringBuilder();
    for (int gpu = 0; gpu < rows.length; gpu++) {
      titles.append("\tGPU" + gpu);
      body.append(
              "GPU" + gpu + "\tNV4".repeat(gpu) + "\t X " + "\tNV4".repeat(rows.length - gpu - 1))
          .append("\t" + rows[gpu] + "\t0-7\t0\n");
    }
    for (int nic = 0; nic < rows[0].split(" ", -1).length; nic++) {
      titles.append("\tmlx5_" + nic);
    }
    return titles + "\tCPU Affinity\tNUMA Affinity\n" + body;
  }

  static String ranks(int nodes, int gpus) {
    StringBuilder text = new StringBuilder("# Using devices\n");
    for (int rank = 0; rank < nodes * gpus; rank++) {
      text.append("#  Rank " + rank + " Group 0 Pid 7 on host" + rank / gpus)
          .append(" device " + rank % gpus + " [0x1" + rank % gpus + "] Some GPU\n");
    }
    return text.toString();
  }

  static String row(long bytes, int parts, double busbw, double factor) {
    double algbw = busbw / factor;
    String figures =
        String.format(Locale.ROOT, " %.1f %.2f %.2f 0", bytes / algbw / 1e3, algbw, busbw);
    return "  " + bytes + " " + bytes / 4 / parts + " float sum -1" + figures + figures + "\n";
  }

  static String allreduce(int nodes, int gpus, double busbw) {
    double factor = 2 - 2.0 / (nodes * gpus);
    return ranks(nodes, gpus) + HEADER + row(1L << 33, 1, busbw, factor) + FOOTER;
  }

  static List<String> names(NodeReport node, NodeReport.Role role) {
    return node.ports(role).stream().map(NodeReport.Port::name).toList();
  }

  static CheckReport assertFinds(FabricCheck check, Finding.Kind... kinds) throws FileException {
    CheckReport report = check.run();
    assertEquals(
        List.of(kinds), report.findings().stream().map(Finding::kind).toList(), report::toString);
    return report;
  }

  static boolean notes(CheckReport report, String part) {
    return report.notes().stream().anyMatch(note -> note.contains(part));
  }

  static void assertNotes(CheckReport report, String part) {
    assertTrue(notes(report, part), () -> "no '" + part + "' in " + report.notes());
  }

  static void assertContains(String text, String part) {
    assertTrue(text.contains(part), text);
  }

  static void assertRefuses(FabricCheck check, String cause) {
    assertContains(assertThrows(FileException.class, check::run).getMessage(), cause);
  }
}
