package io.moegating.cluster.fabric;

import java.util.Locale;

/** What every switched family shares: servers of some devices, each server an island. */
final class Servers {
  static final double DEFAULT_NIC_RATE = 50e9;
  private static final double DEFAULT_LATENCY = 0.5e-6;
  private static final double DEFAULT_ISLAND_LATENCY = 0.35e-6;

  /** How the devices of a server are joined. The rate is one device's, one way. */
  enum Interconnect {
    /** Through a switch, at the rate of an H100. */
    NVLINK(450e9),
    /** Each to each, at the rate of an Ascend 910B: seven links of 28 GB/s. */
    HCCS(196e9);

    private final double defaultRate;

    Interconnect(double defaultRate) {
      this.defaultRate = defaultRate;
    }

    static Interconnect parse(String name) {
      return switch (name.toLowerCase(Locale.ROOT)) {
        case "nvlink" -> NVLINK;
        case "hccs" -> HCCS;
        default -> throw new IllegalArgumentException("'" + name + "' is not nvlink or hccs");
      };
    }
  }

  private final Topology.Builder builder;
  private final int gpus;
  private final double latency;
  private final boolean copies;

  Servers(Settings settings, int servers, int defaultGpus) {
    this(
        settings,
        servers,
        defaultGpus,
        settings.get("island", Interconnect::parse).orElse(Interconnect.NVLINK));
  }

  Servers(Settings settings, int servers, int defaultGpus, Interconnect interconnect) {
    gpus = settings.count("gpus", defaultGpus);
    latency = settings.seconds("latency", DEFAULT_LATENCY);
    copies = settings.flag("copy", false);
    double rate = settings.rate("island-rate", interconnect.defaultRate);
    double islandLatency = settings.seconds("island-latency", DEFAULT_ISLAND_LATENCY);
    builder = Topology.builder(settings.text(), Settings.product(servers, gpus));
    builder.forwarding(Topology.Forwarding.NONE);
    for (int server = 0; gpus > 1 && server < servers; server++) {
      if (interconnect == Interconnect.NVLINK) {
        addSwitched(server, rate, islandLatency);
      } else {
        addMesh(server, rate / (gpus - 1), islandLatency);
      }
    }
  }

  private void addSwitched(int server, double rate, double islandLatency) {
    int hub = addSwitch("nvswitch" + server);
    builder.island(hub, server);
    for (int device = server * gpus; device < (server + 1) * gpus; device++) {
      builder.island(device, server).connect(device, hub, rate, islandLatency);
    }
  }

  private void addMesh(int server, double linkRate, double islandLatency) {
    for (int device = server * gpus; device < (server + 1) * gpus; device++) {
      builder.island(device, server);
      for (int other = server * gpus; other < device; other++) {
        builder.connect(other, device, linkRate, islandLatency);
      }
    }
  }

  Topology.Builder builder() {
    return builder;
  }

  int gpus() {
    return gpus;
  }

  int addSwitch(String name) {
    return builder.addSwitch(name, copies);
  }

  /** Adds switches named prefix0, prefix1 and so on, and returns the first one's number. */
  int addSwitches(String prefix, int count) {
    int first = addSwitch(prefix + 0);
    for (int index = 1; index < count; index++) {
      addSwitch(prefix + index);
    }
    return first;
  }

  /** Joins two nodes by some cables of the network, each of this rate. */
  void cable(int one, int other, double rate, int cables) {
    builder.link(new Topology.Link(one, other, rate * cables, latency, cables));
    builder.link(new Topology.Link(other, one, rate * cables, latency, cables));
  }

  /** The rate of each uplink: as given, or else what gives the stated oversubscription, or 1:1. */
  static double uplinkRate(Settings settings, String prefix, double downTotal, long uplinks) {
    String rateKey = prefix + "up";
    String ratioKey = prefix + "oversubscription";
    if (settings.has(rateKey) && settings.has(ratioKey)) {
      throw new IllegalArgumentException("give " + rateKey + " or " + ratioKey + ", not both");
    }
    double ratio = settings.get(ratioKey, Servers::ratio).orElse(1.0);
    return settings.rate(rateKey, downTotal / ratio / (double) uplinks);
  }

  private static double ratio(String text) {
    String number = text.replaceFirst(":1$", "");
    if (!number.matches("\\d{1,6}(\\.\\d{1,9})?") || Double.parseDouble(number) == 0) {
      throw new IllegalArgumentException("'" + text + "' is not a ratio such as 3 or 1.5:1");
    }
    return Double.parseDouble(number);
  }
}
