package io.moegating.dispatch;

import static io.moegating.internal.Arguments.checkRange;
import static io.moegating.internal.Arguments.refused;

import java.util.Arrays;
import java.util.Objects;

/**
 * Where one layer's experts lie. Each device has the same number of slots, numbered device by
 * device, and an expert in several slots has that many replicas. Immutable.
 */
public final class ExpertMap {
  private static final int MAX_IDS = 1 << 17;

  private final int[] slotToExpert;
  private final int devices;

  /** Expert e has the slots replicaSlots[firstReplica[e]] up to the next expert's first. */
  private final int[] firstReplica;

  private final int[] replicaSlots;

  private ExpertMap(int[] slotToExpert, int experts, int devices) {
    this.slotToExpert = slotToExpert;
    this.devices = devices;
    firstReplica = new int[experts + 1];
    for (int slot = 0; slot < slotToExpert.length; slot++) {
      int expert = slotToExpert[slot];
      if (expert < 0 || expert >= experts) {
        throw refused("slotToExpert[" + slot + "]", expert, "0 to " + (experts - 1));
      }
      firstReplica[expert + 1]++;
    }
    for (int expert = 0; expert < experts; expert++) {
      if (firstReplica[expert + 1] == 0) {
        throw new IllegalArgumentException("expert " + expert + " is in no slot, but needs one");
      }
      firstReplica[expert + 1] += firstReplica[expert];
    }
    replicaSlots = new int[slotToExpert.length];
    int[] next = firstReplica.clone();
    for (int slot = 0; slot < slotToExpert.length; slot++) {
      replicaSlots[next[slotToExpert[slot]]++] = slot;
    }
  }

  /**
   * Makes a map.
   *
   * @param slotToExpert the expert in each slot, which is copied; slot s lies on device s / (slots
   *     / devices)
   * @param experts the logical experts, each of which needs a slot
   * @param devices a divisor of the number of slots
   * @return the map
   */
  public static ExpertMap of(int[] slotToExpert, int experts, int devices) {
    checkRange("experts", experts, 1, MAX_IDS);
    checkRange("the length of slotToExpert", slotToExpert.length, experts, MAX_IDS);
    if (devices < 1 || slotToExpert.length % devices != 0) {
      throw refused("devices", devices, "a divisor of the " + slotToExpert.length + " slots");
    }
    return new ExpertMap(slotToExpert.clone(), experts, devices);
  }

  /** {@return the logical experts} */
  public int experts() {
    return firstReplica.length - 1;
  }

  /** {@return the physical experts, on all devices together} */
  public int slots() {
    return slotToExpert.length;
  }

  /** {@return the devices} */
  public int devices() {
    return devices;
  }

  /** {@return the expert that a slot holds} */
  public int expert(int slot) {
    return slotToExpert[slot];
  }

  /** {@return the device on which a slot lies} */
  public int device(int slot) {
    return Objects.checkIndex(slot, slots()) / (slots() / devices);
  }

  /** {@return how many slots hold an expert} */
  public int replicas(int expert) {
    return firstReplica[Objects.checkIndex(expert, experts()) + 1] - firstReplica[expert];
  }

  /** {@return the slot of one of an expert's replicas} Replicas are numbered in slot order. */
  public int slot(int expert, int replica) {
    return replicaSlots[Objects.checkIndex(replica, replicas(expert)) + firstReplica[expert]];
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof ExpertMap map
        && devices == map.devices
        && Arrays.equals(slotToExpert, map.slotToExpert);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(slotToExpert) + devices;
  }

  @Override
  public String toString() {
    return experts() + " experts in " + slots() + " slots on " + devices + " devices";
  }
}
