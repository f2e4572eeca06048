package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Cost.Bottleneck;
import io.moegating.cluster.fabric.Cost.Damage;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/**
 * Predicts how long traffic takes. All flows start together and follow shortest paths, and the
 * busiest cable decides:
 *
 * <pre>time = overhead + latency + its bytes / (efficiency x its rate)</pre>
 *
 * <p>It knows nothing of packets, buffers or congestion control. It is immutable, any thread may
 * use it, and the same seed gives the same answer on every machine.
 */
public final class FlowModel {
  /** The fixed time of a call, fitted to DeepEP's decode measurements. */
  public static final double DEFAULT_OVERHEAD_SECONDS = 25.0e-6;

  /** The share of a line rate that payload gets, from the same fit. */
  public static final double DEFAULT_EFFICIENCY = 0.869;

  /** Of devices times cables, which is what one pass over dense traffic visits. */
  private static final long MAX_WORK = 4_000_000_000L;

  /** How a flow chooses between equally short paths. */
  public enum PathChoice {
    /** It takes one of them, by a hash. */
    ECMP,
    /** At each node it is spread over them all, as by adaptive routing or packet spraying. */
    EVEN
  }

  private final Topology topology;
  private final Hashing hashing;
  private final double overhead;
  private final double efficiency;
  private final List<String> failed;
  private final OpticalRepair repair;
  private final Cables whole;
  private final Cables working;

  private FlowModel(Builder builder) {
    topology = builder.topology;
    hashing =
        new Hashing(
            builder.pathChoice == PathChoice.ECMP,
            builder.queuePairs,
            builder.trials,
            builder.seed);
    overhead = builder.overhead;
    efficiency = builder.efficiency;
    Failures failures = Failures.parse(topology, builder.failed, builder.seed);
    failed = failures.names();
    repair =
        builder.spareCubes == 0
            ? new OpticalRepair(failures, 0, 0)
            : OpticalRepair.of(topology, failures, builder.spareCubes);
    whole = new Cables(topology, new BitSet());
    BitSet deadLinks = repair.remaining().links();
    working = deadLinks.isEmpty() ? whole : new Cables(topology, deadLinks);
  }

  /** The model with every default, and nothing failed. */
  public static FlowModel of(Topology topology) {
    return builder(topology).build();
  }

  /** Starts from the defaults. */
  public static Builder builder(Topology topology) {
    return new Builder(topology);
  }

  /** How its flows choose their paths. */
  public PathChoice pathChoice() {
    return hashing.isOn() ? PathChoice.ECMP : PathChoice.EVEN;
  }

  /**
   * Costs traffic among the first devices. Flows of failed devices are left out.
   *
   * @throws IllegalArgumentException if the topology has too few devices, or a flow has no path
   */
  public Cost cost(Traffic traffic) {
    if (traffic.devices() > topology.devices()) {
      throw new IllegalArgumentException(
          "the traffic is among "
              + traffic.devices()
              + " devices, and the topology has "
              + topology.devices());
    }
    checkWork(traffic.devices());
    return cost(lost -> new Exchange(traffic.without(lost), 1, false));
  }

  /**
   * Costs a collective among all the devices that work.
   *
   * @param bytes the whole buffer of one device
   * @throws IllegalArgumentException if a flow has no path
   */
  public Cost cost(Collective collective, long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("the size is " + bytes + ", but must not be negative");
    }
    checkWork(topology.devices());
    return cost(
        lost -> {
          Algorithm algorithm = new Algorithm(topology, collective, (double) bytes, lost);
          boolean hasRoot = collective == Collective.BROADCAST;
          return new Exchange(algorithm.traffic(), algorithm.steps(), !hasRoot);
        });
  }

  private record Exchange(Traffic traffic, int steps, boolean treatsAllAlike) {}

  private void checkWork(int devices) {
    if ((long) devices * whole.count > MAX_WORK) {
      throw new IllegalArgumentException(
          String.format(
              Locale.ROOT,
              "%,d devices times %,d one-way cables is over the flow model's limit of %,d",
              devices,
              whole.count,
              MAX_WORK));
    }
  }

  private Cost cost(Function<BitSet, Exchange> withoutNodes) {
    Cost intact = cost(whole, withoutNodes.apply(new BitSet()));
    if (failed.isEmpty()) {
      return intact;
    }
    BitSet lost = repair.remaining().nodes();
    BitSet deadLinks = repair.remaining().links();
    Cost cost = intact;
    double movedFlows = 0;
    double movedBytes = 0;
    if (!deadLinks.isEmpty()) {
      Exchange exchange = withoutNodes.apply(lost);
      cost = cost(working, exchange);
      Reroutes reroutes = Reroutes.of(whole, exchange.traffic, deadLinks, hashing.isOn());
      movedFlows = reroutes.flows;
      movedBytes = reroutes.bytes;
    }
    return cost.with(
        new Damage(
            failed,
            intact.seconds(),
            Math.round(movedFlows),
            movedBytes,
            lost.get(0, topology.devices()).cardinality(),
            repair.cubes(),
            repair.circuits()));
  }

  private Loads loads(Cables cables, Exchange exchange) {
    Torus torus = topology.design().torus();
    boolean isWhole = cables.count == whole.count;
    return torus != null && torus.wraps() && torus.pods() == 1 && isWhole && exchange.treatsAllAlike
        ? Loads.bySymmetry(cables, torus, exchange.traffic, hashing)
        : Loads.of(cables, exchange.traffic, hashing);
  }

  private Cost cost(Cables cables, Exchange exchange) {
    Loads loads = loads(cables, exchange);
    if (loads.flows == 0) {
      return new Cost(
          0, 0, 0, 0, 0, 0, 0, 0, Optional.empty(), Advice.of(0, 0, 0), Optional.empty());
    }
    Busiest busiest = Busiest.of(cables, exchange.traffic, loads, hashing);
    double latency = loads.latency * exchange.steps;
    double fixed = overhead + latency;
    double wire = busiest.seconds() / efficiency;
    Bottleneck bottleneck =
        new Bottleneck(
            topology.links().get(cables.link[busiest.cable()]),
            busiest.seconds() * cables.rate[busiest.cable()]);
    return new Cost(
        fixed + wire,
        fixed + busiest.tailSeconds() / efficiency,
        Busiest.byMean(cables, loads.mean).seconds(),
        overhead,
        latency,
        loads.flows,
        loads.bytes,
        busiest.trials(),
        Optional.of(bottleneck),
        Advice.of(loads.bytes / (double) loads.flows, wire, fixed),
        Optional.empty());
  }

  /** Sets up a model. Every method refuses a bad number at once. */
  public static final class Builder {
    private static final int MAX_QUEUE_PAIRS = 1024;
    private static final int MAX_TRIALS = 100_000;

    private final Topology topology;
    private final List<String> failed = new ArrayList<>();
    private PathChoice pathChoice;
    private double overhead = DEFAULT_OVERHEAD_SECONDS;
    private double efficiency = DEFAULT_EFFICIENCY;
    private int queuePairs = 1;
    private int trials = 1000;
    private long seed;
    private int spareCubes;

    private Builder(Topology topology) {
      this.topology = topology;
      boolean hasNetwork =
          topology.nodes().stream()
              .anyMatch(node -> node.kind().isSwitch() && node.island() == Topology.NO_ISLAND);
      boolean hashes = hasNetwork && topology.design().torus() == null;
      pathChoice = hashes ? PathChoice.ECMP : PathChoice.EVEN;
    }

    /** The default is even for a torus, or where no switch is outside an island; else ECMP. */
    public Builder pathChoice(PathChoice pathChoice) {
      this.pathChoice = Objects.requireNonNull(pathChoice);
      return this;
    }

    /** The fixed time of a call, from 0 to an hour. */
    public Builder overheadSeconds(double seconds) {
      require(seconds >= 0 && seconds <= 3600, "the overhead", seconds, "0 to 3600 seconds");
      overhead = seconds;
      return this;
    }

    /** The share of a line rate that payload gets, from 0.001 to 1. */
    public Builder efficiency(double share) {
      require(share >= 0.001 && share <= 1, "the efficiency", share, "0.001 to 1");
      efficiency = share;
      return this;
    }

    /** The equal parts of each flow that are hashed on their own. The default is 1. */
    public Builder queuePairs(int count) {
      require(count >= 1 && count <= MAX_QUEUE_PAIRS, "queue pairs", count, "1 to 1024");
      queuePairs = count;
      return this;
    }

    /**
     * The most hashings to draw where flows are few; the default is 1,000. With 0, each cable's
     * load is always taken to be normal, which is quicker.
     */
    public Builder trials(int most) {
      boolean isUseful = most >= Busiest.FEWEST_TRIALS && most <= MAX_TRIALS;
      require(most == 0 || isUseful, "trials", most, "0, or 100 to 100000");
      trials = most;
      return this;
    }

    /** Seeds the hashings, and the failures that are drawn. The default is 0. */
    public Builder seed(long seed) {
      this.seed = seed;
      return this;
    }

    /**
     * Fails a node ({@code spine3}), all the cables between two nodes ({@code leaf0-spine3}), or
     * some drawn at random ({@code links=5}, {@code spines=2}). {@link #build} checks the name.
     */
    public Builder fail(String name) {
      failed.add(Objects.requireNonNull(name));
      return this;
    }

    /** Lets the optical switches of a torus replace this many failed cubes of 4x4x4 chips. */
    public Builder spareCubes(int count) {
      require(count >= 0, "spare cubes", count, "0 or more");
      spareCubes = count;
      return this;
    }

    /** Makes the model. */
    public FlowModel build() {
      return new FlowModel(this);
    }

    private static void require(boolean holds, String name, Number value, String allowed) {
      if (!holds) {
        throw new IllegalArgumentException(name + " is " + value + ", but must be " + allowed);
      }
    }
  }
}
