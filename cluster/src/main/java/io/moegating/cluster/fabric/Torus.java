package io.moegating.cluster.fabric;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Pods of chips on a grid, each pod an island. The first side runs fastest in a chip's number.
 *
 * @param sides the chips along each axis
 * @param wraps whether the last chip along an axis is joined to the first
 * @param pods how many such grids there are
 */
record Torus(List<Integer> sides, boolean wraps, int pods) {
  /** The side of the blocks that optical switches join. A smaller slice has no wrap-around. */
  static final int CUBE = 4;

  private static final double DEFAULT_RATE = 100e9;
  private static final double DEFAULT_LATENCY = 0.5e-6;
  private static final double DEFAULT_POD_RATE = 12.5e9;
  private static final double DEFAULT_POD_LATENCY = 2.5e-6;

  static Topology.Builder build(Settings settings) {
    String shape = settings.argument().orElse("");
    if (!shape.matches("\\d+([xX]\\d+){0,2}")) {
      throw new IllegalArgumentException(
          "it needs a shape of up to three sides, as in torus:4x4x8");
    }
    List<Integer> sides =
        Arrays.stream(shape.split("[xX]")).map(side -> Settings.whole(side, 1)).toList();
    boolean wraps = settings.flag("wrap", sides.stream().allMatch(side -> side >= CUBE));
    Torus torus = new Torus(sides, wraps, settings.count("pods", 1));
    Topology.Builder builder =
        Topology.builder(settings.text(), Settings.product(torus.pods, torus.chipsPerPod()));
    torus.addGrids(
        builder, settings.rate("rate", DEFAULT_RATE), settings.seconds("latency", DEFAULT_LATENCY));
    torus.joinPods(builder, settings);
    return builder.torus(torus);
  }

  int chipsPerPod() {
    return Settings.product(sides.stream().mapToInt(Integer::intValue).toArray());
  }

  int coordinate(int chip, int axis) {
    return chip / stride(axis) % sides.get(axis);
  }

  /** The chip that a link would reach if it were moved to start at chip 0. */
  int direction(Topology.Link link) {
    int chip = 0;
    for (int axis = 0; axis < sides.size(); axis++) {
      int step = coordinate(link.to(), axis) - coordinate(link.from(), axis);
      chip += Math.floorMod(step, sides.get(axis)) * stride(axis);
    }
    return chip;
  }

  int diameter() {
    return sides.stream().mapToInt(side -> wraps ? side / 2 : side - 1).sum();
  }

  boolean isOfCubes() {
    return wraps && sides.size() == 3 && sides.stream().allMatch(side -> side % CUBE == 0);
  }

  /** A cube goes by the number of its first chip. */
  int cubeOf(int chip) {
    int first = chip;
    for (int axis = 0; axis < sides.size(); axis++) {
      first -= coordinate(chip, axis) % CUBE * stride(axis);
    }
    return first;
  }

  /** Whether the link between two neighbours leaves a face of a cube, even to wrap round it. */
  boolean isOptical(int chip, int neighbour) {
    return IntStream.range(0, sides.size())
        .map(axis -> coordinate(chip, axis) % CUBE - coordinate(neighbour, axis) % CUBE)
        .anyMatch(step -> Math.abs(step) == CUBE - 1);
  }

  private int stride(int axis) {
    return axis == 0 ? 1 : stride(axis - 1) * sides.get(axis - 1);
  }

  private void addGrids(Topology.Builder builder, double rate, double latency) {
    int chips = chipsPerPod();
    for (int chip = 0; chip < pods * chips; chip++) {
      builder.island(chip, chip / chips);
      for (int axis = 0; axis < sides.size(); axis++) {
        int last = sides.get(axis) - 1;
        if (coordinate(chip, axis) < last) {
          builder.connect(chip, chip + stride(axis), rate, latency);
        } else if (wraps && last > 0) {
          builder.connect(chip, chip - last * stride(axis), rate, latency);
        }
      }
    }
  }

  /** Every chip has a port on its pod's switch, and those switches meet at a core. */
  private void joinPods(Topology.Builder builder, Settings settings) {
    int chips = chipsPerPod();
    double down = settings.rate("down", DEFAULT_POD_RATE);
    double up = Servers.uplinkRate(settings, "", down * chips, 1);
    double latency = settings.seconds("pod-latency", DEFAULT_POD_LATENCY);
    if (pods == 1) {
      return;
    }
    int core = builder.addSwitch("core0", false);
    for (int pod = 0; pod < pods; pod++) {
      int hub = builder.addSwitch("pod" + pod, false);
      builder.connect(hub, core, up, latency);
      for (int chip = pod * chips; chip < (pod + 1) * chips; chip++) {
        builder.connect(chip, hub, down, latency);
      }
    }
  }
}
