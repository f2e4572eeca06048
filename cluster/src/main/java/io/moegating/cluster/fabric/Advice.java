package io.moegating.cluster.fabric;

/**
 * How to send messages of some size. It weighs the time on the wire against the fixed time of a
 * call, which is its overhead and latency.
 *
 * @param method what to do
 * @param count the calls to fuse, or the chunks to cut; 1 for a direct send
 * @param messageBytes the mean size of a flow
 * @param fuseBelowBytes for this pattern of traffic, the mean size under which to fuse
 * @param pipelineAboveBytes the mean size from which to pipeline
 */
public record Advice(
    Method method,
    int count,
    double messageBytes,
    double fuseBelowBytes,
    double pipelineAboveBytes) {
  private static final int FEWEST_CHUNKS = 4;
  private static final int MOST = 1024;

  /** What to do with a message. */
  public enum Method {
    /** The fixed time is most of a call, so send several calls' data as one. */
    FUSE,
    /** Send it as it is. */
    DIRECT,
    /** Cut it into chunks, so that work on one overlaps the sending of the next. */
    PIPELINE
  }

  /**
   * Beside work as long as the wire time w, c chunks take c x fixed + w + w / c, which is least at
   * the square root of w / fixed.
   */
  static Advice of(double messageBytes, double wireSeconds, double fixedSeconds) {
    if (wireSeconds == 0) {
      return new Advice(Method.DIRECT, 1, 0, 0, 0);
    }
    double fuseBelow = messageBytes * fixedSeconds / wireSeconds;
    double pipelineAbove = fuseBelow * FEWEST_CHUNKS * FEWEST_CHUNKS;
    if (messageBytes < fuseBelow) {
      int calls = (int) Math.min(MOST, Math.ceil(fixedSeconds / wireSeconds));
      return new Advice(Method.FUSE, calls, messageBytes, fuseBelow, pipelineAbove);
    }
    if (messageBytes < pipelineAbove) {
      return new Advice(Method.DIRECT, 1, messageBytes, fuseBelow, pipelineAbove);
    }
    int chunks = (int) Math.min(MOST, Math.rint(Math.sqrt(wireSeconds / fixedSeconds)));
    return new Advice(Method.PIPELINE, chunks, messageBytes, fuseBelow, pipelineAbove);
  }
}
