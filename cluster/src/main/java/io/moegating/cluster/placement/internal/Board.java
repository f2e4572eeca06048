package io.moegating.cluster.placement.internal;

import static io.moegating.cluster.placement.internal.Slots.NONE;

/** A pool's slots, with the time of each device kept up to date. Replicas share evenly. */
final class Board {
  final Slots slots;
  final Pool pool;
  private final double[] weight;
  private final double[] time;
  private final double[] slowness;

  Board(Slots slots) {
    this.slots = slots;
    pool = slots.pool;
    weight = new double[slots.count()];
    time = new double[pool.devices()];
    slowness = new double[pool.devices()];
    for (int slot = 0; slot < weight.length; slot++) {
      weigh(slot);
    }
    for (int device = 0; device < time.length; device++) {
      slowness[device] = 1 / pool.speed[device];
      retime(device);
    }
  }

  /** The load of the replica in a slot. */
  double weight(int slot) {
    return weight[slot];
  }

  double time(int device) {
    return time[device];
  }

  /** The time that a unit of load takes. */
  double slowness(int device) {
    return slowness[device];
  }

  int busiest() {
    int busiest = 0;
    for (int device = 1; device < time.length; device++) {
      busiest = time[device] > time[busiest] ? device : busiest;
    }
    return busiest;
  }

  double peak() {
    return time[busiest()];
  }

  void swap(int slot, int other) {
    int expert = slots.expertAt(slot);
    int otherExpert = slots.expertAt(other);
    slots.clear(other);
    slots.put(slot, otherExpert);
    slots.put(other, expert);
    weigh(slot);
    weigh(other);
    retime(slots.deviceOf(slot));
    retime(slots.deviceOf(other));
  }

  void replace(int slot, int expert) {
    int evicted = slots.expertAt(slot);
    slots.put(slot, expert);
    reweighReplicas(expert);
    if (evicted != NONE) {
      reweighReplicas(evicted);
    }
  }

  /** Returns to what {@link Slots#toArray} gave. */
  void restore(int[] experts) {
    for (int slot = 0; slot < experts.length; slot++) {
      if (slots.expertAt(slot) != experts[slot]) {
        slots.clear(slot);
      }
    }
    for (int slot = 0; slot < experts.length; slot++) {
      if (slots.expertAt(slot) == NONE) {
        slots.put(slot, experts[slot]);
      }
    }
    for (int slot = 0; slot < experts.length; slot++) {
      weigh(slot);
    }
    for (int device = 0; device < time.length; device++) {
      retime(device);
    }
  }

  /**
   * How much the strain falls if a device's load grows by so much. Strain is the square of the time
   * over a level. Unlike the peak, it rewards relieving any of several busy devices.
   */
  double relief(int device, double added, double level) {
    double before = strain(time[device], level);
    double after = strain(time[device] + added * slowness[device], level);
    return (before - after) * pool.speed[device];
  }

  /** The most relief that any exchange of load between two devices could give. */
  double reliefOfLevelling(int device, int other, double level) {
    double moved = (time[device] - time[other]) / (slowness[device] + slowness[other]);
    return relief(device, -moved, level) + relief(other, moved, level);
  }

  private static double strain(double time, double level) {
    // Twice the excess, or 0. Math.max takes several times as long, for the sake of NaN.
    double doubled = (time - level) + Math.abs(time - level);
    return doubled * doubled / 4;
  }

  /** The relief on all devices if a spare slot is given to an expert that its device lacks. */
  double reliefOfReplacing(int slot, int expert, double level) {
    int evicted = slots.expertAt(slot);
    double share = pool.load[expert] / (slots.replicas(expert) + 1);
    double shed = slots.replicas(expert) == 0 ? 0 : weight[slots.firstReplica(expert)] - share;
    double total = relief(slots.deviceOf(slot), share - weight[slot], level);
    for (int at = slots.firstReplica(expert); at != NONE; at = slots.nextReplica(at)) {
      if (evicted == NONE || !slots.holds(slots.deviceOf(at), evicted)) {
        total += relief(slots.deviceOf(at), -shed, level);
      }
    }
    if (evicted != NONE) {
      double gained = weight[slot] / (slots.replicas(evicted) - 1);
      for (int at = slots.firstReplica(evicted); at != NONE; at = slots.nextReplica(at)) {
        int device = slots.deviceOf(at);
        if (at != slot) {
          total += relief(device, slots.holds(device, expert) ? gained - shed : gained, level);
        }
      }
    }
    return total;
  }

  private void reweighReplicas(int expert) {
    for (int slot = slots.firstReplica(expert); slot != NONE; slot = slots.nextReplica(slot)) {
      weigh(slot);
      retime(slots.deviceOf(slot));
    }
  }

  private void weigh(int slot) {
    int expert = slots.expertAt(slot);
    weight[slot] = expert == NONE ? 0 : pool.load[expert] / slots.replicas(expert);
  }

  /** Summed anew, so that rounding cannot build up over a long search. */
  private void retime(int device) {
    double load = 0;
    for (int slot = slots.start(device); slot < slots.start(device + 1); slot++) {
      load += weight[slot];
    }
    time[device] = load * slowness[device];
  }
}
