package io.moegating.cluster.placement;

import java.util.Locale;

/** The sizes that the planner takes, and how it refuses an argument. */
final class Limits {
  static final int LAYERS = 1024;
  static final int EXPERTS = 8192;
  static final int GROUPS = 256;
  static final int DEVICES = 16_384;
  static final int SLOTS = 65_536;
  static final int SLOTS_IN_ALL_LAYERS = 1 << 21;

  private Limits() {}

  static int inRange(String name, int value, int least, int most) {
    require(
        value >= least && value <= most,
        "%s is %d, but must be from %d to %d",
        name,
        value,
        least,
        most);
    return value;
  }

  static void checkSlots(int layers, long slots) {
    require(slots <= SLOTS, "%d slots are over the limit of %d", slots, SLOTS);
    require(
        layers * slots <= SLOTS_IN_ALL_LAYERS,
        "%d layers of %d slots are over the limit of %d in all",
        layers,
        slots,
        SLOTS_IN_ALL_LAYERS);
  }

  static void require(boolean holds, String problem, Object... values) {
    if (!holds) {
      throw refusal(problem, values);
    }
  }

  static IllegalArgumentException refusal(String problem, Object... values) {
    return new IllegalArgumentException(String.format(Locale.ROOT, problem, values));
  }
}
