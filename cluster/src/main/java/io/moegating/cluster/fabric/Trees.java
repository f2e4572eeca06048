package io.moegating.cluster.fabric;

/** The families in which all the devices of a server hang on one switch, each by its own port. */
final class Trees {
  private final Servers servers;
  private final int firstSpine;
  private final double spineDownTotal;

  /** Builds pods in which every leaf is joined to every spine. */
  private Trees(Settings settings, int pods, int spines, String leafName, String spineName) {
    int leaves = settings.count("leaves");
    int serversPerLeaf = settings.count("servers-per-leaf");
    servers = new Servers(settings, Settings.product(pods, leaves, serversPerLeaf), 1);
    int ports = serversPerLeaf * servers.gpus();
    int cables = settings.count("cables", 1);
    double down = settings.rate("down", Servers.DEFAULT_NIC_RATE);
    double up = Servers.uplinkRate(settings, "", ports * down, (long) spines * cables);
    int firstLeaf = servers.addSwitches(leafName, pods * leaves);
    firstSpine = servers.addSwitches(spineName, Settings.product(pods, spines));
    for (int leaf = 0; leaf < pods * leaves; leaf++) {
      for (int port = 0; port < ports; port++) {
        servers.cable(leaf * ports + port, firstLeaf + leaf, down, 1);
      }
      for (int spine = 0; spine < spines; spine++) {
        servers.cable(firstLeaf + leaf, firstSpine + leaf / leaves * spines + spine, up, cables);
      }
    }
    spineDownTotal = up * cables * leaves;
  }

  static Topology.Builder leafSpine(Settings settings) {
    Trees tree = new Trees(settings, 1, settings.count("spines"), "leaf", "spine");
    return tree.servers
        .builder()
        .spinePorts(
            new Topology.SpinePorts(
                settings.count("spine-ports", 0),
                settings.count("spine-uplinks", 0),
                settings.rate("spine-rate", 0)));
  }

  /** Access, aggregation and core: every aggregation switch is joined to every core. */
  static Topology.Builder threeTier(Settings settings) {
    int pods = settings.count("pods");
    int aggregations = settings.count("aggs", 2);
    int cores = settings.count("cores", 2);
    Trees tree = new Trees(settings, pods, aggregations, "access", "agg");
    double rate = Servers.uplinkRate(settings, "core-", tree.spineDownTotal, cores);
    int firstCore = tree.servers.addSwitches("core", cores);
    for (int aggregation = 0; aggregation < pods * aggregations; aggregation++) {
      for (int core = 0; core < cores; core++) {
        tree.servers.cable(tree.firstSpine + aggregation, firstCore + core, rate, 1);
      }
    }
    return tree.servers.builder();
  }

  /** Five stages: spine i of every pod is joined to the cores of plane i. */
  static Topology.Builder clos(Settings settings) {
    int pods = settings.count("pods");
    int planes = settings.count("spines");
    Trees tree = new Trees(settings, pods, planes, "leaf", "spine");
    int cores = settings.count("cores-per-plane", settings.count("leaves"));
    double rate = Servers.uplinkRate(settings, "core-", tree.spineDownTotal, cores);
    int firstCore = tree.servers.addSwitches("core", Settings.product(planes, cores));
    for (int spine = 0; spine < pods * planes; spine++) {
      for (int core = 0; core < cores; core++) {
        int inPlane = firstCore + spine % planes * cores + core;
        tree.servers.cable(tree.firstSpine + spine, inPlane, rate, 1);
      }
    }
    return tree.servers.builder();
  }

  /** One island, or several on a single switch that never blocks. */
  static Topology.Builder islands(Settings settings, Servers.Interconnect interconnect) {
    int count = settings.count("servers", 1);
    Servers servers = new Servers(settings, count, 8, interconnect);
    double rate = settings.rate("down", Servers.DEFAULT_NIC_RATE);
    if (count > 1) {
      int hub = servers.addSwitch("switch0");
      for (int device = 0; device < count * servers.gpus(); device++) {
        servers.cable(device, hub, rate, 1);
      }
    }
    return servers.builder();
  }
}
