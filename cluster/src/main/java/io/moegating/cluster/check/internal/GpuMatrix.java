package io.moegating.cluster.check.internal;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The matrix of {@code nvidia-smi topo -m}.
 *
 * @param gpuLinks the link between each two GPUs
 * @param nicLinks by adapter, its link to each GPU; an adapter that the legend does not name is
 *     NIC0, NIC1 and so on
 */
record GpuMatrix(List<List<String>> gpuLinks, Map<String, List<String>> nicLinks) {
  /** Nearest first. SOC is the old name of SYS. */
  private static final List<String> DISTANCES =
      List.of("C2C", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC");

  static boolean isLink(String cell) {
    return DISTANCES.contains(cell) || cell.matches("X|NV\\d+");
  }

  int gpus() {
    return gpuLinks.size();
  }

  /** Such as "NV18", or "NODE x8, PIX x4, SYS x16" where the pairs differ. */
  String describeGpuLinks() {
    Map<String, Integer> pairs = new TreeMap<>();
    for (int gpu = 0; gpu < gpus(); gpu++) {
      gpuLinks.get(gpu).subList(0, gpu).forEach(link -> pairs.merge(link, 1, Integer::sum));
    }
    if (pairs.size() <= 1) {
      return pairs.keySet().stream().findFirst().orElse("none");
    }
    return pairs.entrySet().stream()
        .map(pair -> pair.getKey() + " x" + pair.getValue())
        .collect(Collectors.joining(", "));
  }

  /** The adapter's shortest link to a GPU, or "" if it is not in the matrix. */
  String nearestLink(String adapter) {
    List<String> links = nicLinks.getOrDefault(adapter, List.of());
    return DISTANCES.stream().filter(links::contains).findFirst().orElse("");
  }

  /** None if every GPU is on another socket, as the matrix of a Grace system may say. */
  List<Integer> nearestGpus(String adapter) {
    String nearest = nearestLink(adapter);
    if (nearest.isEmpty() || DISTANCES.indexOf(nearest) >= DISTANCES.indexOf("SYS")) {
      return List.of();
    }
    List<String> links = nicLinks.getOrDefault(adapter, List.of());
    return IntStream.range(0, gpus())
        .filter(gpu -> links.get(gpu).equals(nearest))
        .boxed()
        .toList();
  }

  boolean sharesSwitchWithGpu(String adapter) {
    return List.of("PIX", "PXB").contains(nearestLink(adapter));
  }

  boolean lacksLegend() {
    return nicLinks.keySet().stream().anyMatch(name -> name.matches("NIC\\d+"));
  }
}
