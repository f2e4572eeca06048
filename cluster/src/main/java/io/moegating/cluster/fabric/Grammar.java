package io.moegating.cluster.fabric;

/** The families of {@code --topology}. */
final class Grammar {
  private static final String FAMILIES =
      "leaf-spine, three-tier, clos, rail, nvlink, hccs, torus, dgx1, ndv2 and dgx2";

  private Grammar() {}

  static Topology build(String text) {
    try {
      Settings settings = new Settings(text);
      Topology.Builder builder = family(settings);
      settings.finish();
      return builder.parsed().build();
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("topology '" + text + "': " + e.getMessage(), e);
    }
  }

  private static Topology.Builder family(Settings settings) {
    return switch (settings.family()) {
      case "leaf-spine" -> Trees.leafSpine(settings);
      case "three-tier" -> Trees.threeTier(settings);
      case "clos" -> Trees.clos(settings);
      case "rail", "rail-optimised", "rail-optimized" -> Rails.build(settings);
      case "nvlink" -> Trees.islands(settings, Servers.Interconnect.NVLINK);
      case "hccs" -> Trees.islands(settings, Servers.Interconnect.HCCS);
      case "torus" -> Torus.build(settings);
      case "dgx1" -> Machines.dgx1(settings);
      case "ndv2" -> Machines.ndv2(settings);
      case "dgx2" -> Machines.dgx2(settings);
      default ->
          throw new IllegalArgumentException(
              "there is no such family; there are " + FAMILIES + ", or give a JSON file");
    };
  }
}
