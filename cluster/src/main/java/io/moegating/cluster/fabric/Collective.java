package io.moegating.cluster.fabric;

import java.util.Arrays;
import java.util.Locale;

/**
 * An exchange among all devices. Its size is the whole buffer of one device, as nccl-tests prints
 * it: with n devices, a gather, a scatter or an all-to-all moves pieces of size / n.
 */
public enum Collective {
  /** Each device has one piece, and ends with all of them. */
  ALLGATHER,
  /** Each device has a piece for each device. */
  ALLTOALL,
  /** Each device has a whole buffer, and ends with the sum of them all. */
  ALLREDUCE,
  /** Each device has a whole buffer, and ends with its own piece of their sum. */
  REDUCESCATTER,
  /** Device 0 has a whole buffer, and every device ends with it. */
  BROADCAST;

  /** Finds a collective by its name, in any case and with any hyphens or underscores. */
  public static Collective parse(String name) {
    String letters = name.replaceAll("[-_\\s]", "");
    for (Collective collective : values()) {
      if (collective.name().equalsIgnoreCase(letters)) {
        return collective;
      }
    }
    String names = Arrays.toString(values()).toLowerCase(Locale.ROOT);
    throw new IllegalArgumentException("'" + name + "' is not one of " + names);
  }

  /** Bus bandwidth over algorithm bandwidth, as nccl-tests defines them. */
  public double busFactor(int devices) {
    double others = (devices - 1.0) / devices;
    return switch (this) {
      case ALLREDUCE -> 2 * others;
      case ALLGATHER, ALLTOALL, REDUCESCATTER -> others;
      case BROADCAST -> 1;
    };
  }
}
