package io.moegating.cluster.schedule;

import java.util.List;

/**
 * When each chunk crosses each link. {@link ScheduleChecker} says whether it is valid.
 *
 * @param chunks the pieces of the data; those of one share are in the order of its buffer
 * @param sends every hop; those from a solver are in the order of their starts
 * @param finishMicros when the last send has arrived
 */
public record Schedule(List<Chunk> chunks, List<Send> sends, double finishMicros) {
  /** Copies the lists. */
  public Schedule {
    chunks = List.copyOf(chunks);
    sends = List.copyOf(sends);
  }

  /**
   * A piece of data that travels whole.
   *
   * @param source the device that starts with it, or {@link #ALL} for the sum of every device's
   * @param target the device that needs it, or {@link #ALL}
   * @param bytes its size, which need not be whole
   */
  public record Chunk(int source, int target, double bytes) {
    /** Every device. */
    public static final int ALL = -1;
  }

  /**
   * One chunk on one link.
   *
   * @param chunk its position among the chunks
   * @param from the sending node
   * @param to the receiving node
   * @param startMicros when its first byte leaves
   * @param feed from a switch, the position of the send that it passes on; otherwise {@link #HELD}
   * @param adds whether the device that it reaches adds it to what it has, or replaces that
   */
  public record Send(int chunk, int from, int to, double startMicros, int feed, boolean adds) {
    /** The feed of a send from a device or relay, which sends what it holds at the time. */
    public static final int HELD = -1;
  }

  @Override
  public String toString() {
    return chunks.size() + " chunks in " + sends.size() + " sends, done at " + finishMicros + " us";
  }
}
