package io.moegating.cluster.check.internal;

import io.moegating.formats.FileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads what {@code nvidia-smi topo -m} printed on one node. */
final class TopoReader {
  private static final Pattern FIRST_TITLE = Pattern.compile("GPU0\\s");
  private static final Pattern LEGEND = Pattern.compile("(NIC\\d+):\\s+([\\w.-]+)");

  private final Path file;
  private final Map<String, List<String>> rows = new HashMap<>();
  private final Map<String, String> legend = new HashMap<>();

  /** The GPUs, then the adapters. The titles that follow them have spaces, and are of no use. */
  private List<String> devices = List.of();

  TopoReader(Path file) {
    this.file = file;
  }

  static boolean startsAt(String line) {
    return FIRST_TITLE.matcher(line).lookingAt() && Words.of(line).contains("CPU");
  }

  void accept(String line) throws FileException {
    if (startsAt(line)) {
      if (!devices.isEmpty()) {
        throw new FileException(
            file, "it holds two GPU matrices; give each node a file or folder of its own");
      }
      List<String> titles = Words.of(line);
      devices = titles.subList(0, titles.indexOf("CPU"));
    } else if (!devices.isEmpty()) {
      Matcher entry = LEGEND.matcher(line);
      if (entry.matches()) {
        legend.put(entry.group(1), entry.group(2));
      } else if (line.startsWith("GPU")) {
        List<String> cells = Words.of(line);
        rows.putIfAbsent(cells.get(0), cells.subList(1, cells.size()));
      }
    }
  }

  /**
   * Null if this was not the matrix. The adapters' rows only mirror the GPUs', and may be short.
   */
  @Nullable GpuMatrix finish() throws FileException {
    if (devices.isEmpty()) {
      return null;
    }
    int gpus = (int) devices.stream().takeWhile(name -> name.matches("GPU\\d+")).count();
    List<List<String>> links = new ArrayList<>();
    for (int gpu = 0; gpu < gpus; gpu++) {
      links.add(row(gpu));
    }
    Map<String, List<String>> nics = new LinkedHashMap<>();
    for (int column = gpus; column < devices.size(); column++) {
      int nic = column;
      String name = legend.getOrDefault(devices.get(nic), devices.get(nic));
      nics.put(name, links.stream().map(row -> row.get(nic)).toList());
    }
    return new GpuMatrix(links.stream().map(row -> row.subList(0, gpus)).toList(), nics);
  }

  private List<String> row(int gpu) throws FileException {
    String name = devices.get(gpu);
    List<String> links =
        rows.getOrDefault(name, List.of()).stream().takeWhile(GpuMatrix::isLink).toList();
    if (links.size() != devices.size() || !links.get(gpu).equals("X")) {
      throw new FileException(
          file,
          Words.format(
              "the GPU matrix is cut short or damaged: %s should have %d links, with X in its own"
                  + " column, and has %d",
              name, devices.size(), links.size()));
    }
    return links;
  }
}
