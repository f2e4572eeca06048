package io.moegating.cluster.fabric;

/** A rail-optimised fabric: in each group of servers, NIC i of every server shares a leaf. */
final class Rails {
  private static final int DEFAULT_SERVERS_PER_LEAF = 32;

  private Rails() {}

  static Topology.Builder build(Settings settings) {
    int count = settings.count("servers");
    Servers servers = new Servers(settings, count, 8);
    int rails = settings.count("rails", servers.gpus());
    if (servers.gpus() % rails != 0) {
      throw new IllegalArgumentException(
          servers.gpus() + " GPUs cannot share " + rails + " rails evenly");
    }
    int perLeaf = settings.count("servers-per-leaf", Math.min(count, DEFAULT_SERVERS_PER_LEAF));
    int leaves = Settings.product((count + perLeaf - 1) / perLeaf, rails);
    double down = settings.rate("down", Servers.DEFAULT_NIC_RATE);
    int firstLeaf = servers.addSwitches("leaf", leaves);
    for (int server = 0; server < count; server++) {
      for (int rail = 0; rail < rails; rail++) {
        int port = addPort(servers, server * rails + rail, servers.gpus() / rails, down);
        servers.cable(port, firstLeaf + server / perLeaf * rails + rail, down, 1);
      }
    }

    boolean pxn = settings.flag("pxn", true);
    int spines = settings.get("spines", value -> Settings.whole(value, 0)).orElse(perLeaf);
    if (spines > 0) {
      int cables = settings.count("cables", 1);
      double up = Servers.uplinkRate(settings, "", perLeaf * down, (long) spines * cables);
      int firstSpine = servers.addSwitches("spine", spines);
      for (int leaf = 0; leaf < leaves; leaf++) {
        for (int spine = 0; spine < spines; spine++) {
          servers.cable(firstLeaf + leaf, firstSpine + spine, up, cables);
        }
      }
    } else if (count > perLeaf || (!pxn && rails > 1)) {
      throw new IllegalArgumentException(
          "without spines it needs pxn=yes, and servers-per-leaf of at least " + count);
    }
    return servers.builder().forwarding(pxn ? Topology.Forwarding.PXN : Topology.Forwarding.NONE);
  }

  /** A NIC is a node of its own only where several GPUs share it. */
  private static int addPort(Servers servers, int nic, int sharers, double rate) {
    if (sharers == 1) {
      return nic;
    }
    int port = servers.builder().addSwitch("nic" + nic, false);
    for (int device = nic * sharers; device < (nic + 1) * sharers; device++) {
      servers.builder().connect(device, port, rate, 0);
    }
    return port;
  }
}
