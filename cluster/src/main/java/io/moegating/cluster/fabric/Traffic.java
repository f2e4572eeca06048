package io.moegating.cluster.fabric;

import io.moegating.formats.FileException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Locale;

/**
 * The bytes that each device sends to each device. What a device sends to itself is kept, and
 * crosses no link. It is immutable.
 */
public final class Traffic {
  /** The most devices of a matrix that is stored or written. */
  public static final int MAX_STORED_DEVICES = 4096;

  private static final double MAX_BYTES = 1e18;

  /** A matrix that need not be stored. */
  @FunctionalInterface
  public interface Cells {
    /** Must give the same answer every time, to any thread. */
    double bytes(int from, int to);
  }

  private final int devices;
  private final Cells cells;

  Traffic(int devices, Cells cells) {
    if (devices < 1) {
      throw new IllegalArgumentException("traffic needs at least 1 device, not " + devices);
    }
    this.devices = devices;
    this.cells = cells;
  }

  /** Copies a square matrix, {@code bytes[from][to]}. */
  public static Traffic of(double[][] bytes) {
    int devices = bytes.length;
    checkStorable(devices);
    double[] flat = new double[devices * devices];
    for (int from = 0; from < devices; from++) {
      if (bytes[from].length != devices) {
        throw new IllegalArgumentException(
            String.format(
                Locale.ROOT,
                "traffic is a square matrix, but row %d of %d has %d values",
                from,
                devices,
                bytes[from].length));
      }
      System.arraycopy(bytes[from], 0, flat, from * devices, devices);
    }
    return owning(devices, flat);
  }

  /** Asks for each cell whenever it is needed, and refuses a bad one then. */
  public static Traffic of(int devices, Cells cells) {
    return new Traffic(
        devices,
        (from, to) -> {
          double bytes = cells.bytes(from, to);
          check(from, to, bytes);
          return bytes;
        });
  }

  /** The same number of bytes from every device to every device, itself included. */
  public static Traffic uniform(int devices, double bytesPerPair) {
    check(0, 0, bytesPerPair);
    return new Traffic(devices, (from, to) -> bytesPerPair);
  }

  /**
   * Reads a square table with a row for each sender, or a list with the columns from, to and bytes.
   * The table may also be a .npy or safetensors file.
   */
  public static Traffic read(Path file) throws FileException {
    return TrafficFile.read(file);
  }

  /** Writes a square CSV table, rounded to whole bytes. It appears whole or not at all. */
  public void write(Path file) throws FileException {
    checkStorable(devices);
    TrafficFile.write(this, file);
  }

  static Traffic owning(int devices, double[] rows) {
    for (int cell = 0; cell < rows.length; cell++) {
      check(cell / devices, cell % devices, rows[cell]);
    }
    return new Traffic(devices, (from, to) -> rows[from * devices + to]);
  }

  static void checkStorable(long devices) {
    if (devices > MAX_STORED_DEVICES) {
      throw new IllegalArgumentException(
          "a traffic matrix has at most " + MAX_STORED_DEVICES + " devices, not " + devices);
    }
  }

  static void check(int from, int to, double bytes) {
    if (!(bytes >= 0 && bytes <= MAX_BYTES)) {
      throw new IllegalArgumentException(
          "device " + from + " sends " + bytes + " bytes to device " + to + "; use 0 to 1e18");
    }
  }

  /** How many devices take part. On a larger topology they are its first devices. */
  public int devices() {
    return devices;
  }

  /** What one device sends to another. */
  public double bytes(int from, int to) {
    if (from < 0 || from >= devices || to < 0 || to >= devices) {
      throw new IndexOutOfBoundsException(
          "from " + from + " to " + to + ", among " + devices + " devices");
    }
    return cells.bytes(from, to);
  }

  /** All the bytes between different devices. */
  public double totalBytes() {
    double total = 0;
    for (int from = 0; from < devices; from++) {
      for (int to = 0; to < devices; to++) {
        total += from == to ? 0 : cells.bytes(from, to);
      }
    }
    return total;
  }

  /** Fills in what the others send to a device, and returns how many send anything. */
  int sentTo(int to, double[] sent) {
    int senders = 0;
    for (int from = 0; from < devices; from++) {
      sent[from] = from == to ? 0 : cells.bytes(from, to);
      senders += sent[from] > 0 ? 1 : 0;
    }
    return senders;
  }

  Traffic without(BitSet lost) {
    return lost.isEmpty()
        ? this
        : new Traffic(
            devices, (from, to) -> lost.get(from) || lost.get(to) ? 0 : cells.bytes(from, to));
  }

  /** The replies: each flow turned round, and {@code scale} times as large. */
  public Traffic reversed(double scale) {
    if (!(scale >= 0 && Double.isFinite(scale))) {
      throw new IllegalArgumentException("the scale must be finite and at least 0, not " + scale);
    }
    return new Traffic(devices, (from, to) -> scale * cells.bytes(to, from));
  }
}
