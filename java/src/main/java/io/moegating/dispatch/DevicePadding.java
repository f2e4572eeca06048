package io.moegating.dispatch;

import static io.moegating.internal.Arguments.checkAddress;

/**
 * Where a GPU's memory says which tokens are real. The kernels read it when they run, so a captured
 * graph follows what it holds at each replay. Immutable.
 */
public final class DevicePadding {
  /** Every token is real. */
  public static final DevicePadding NONE = new DevicePadding(0, 0);

  final long liveCount;
  final long liveMask;

  private DevicePadding(long liveCount, long liveMask) {
    this.liveCount = liveCount;
    this.liveMask = liveMask;
  }

  /**
   * Describes a batch that is padded at its end.
   *
   * @param liveCount the address of a 32-bit integer: how many tokens, from the first, are real
   * @return the description
   */
  public static DevicePadding ofLiveCount(long liveCount) {
    checkAddress("liveCount", liveCount, Integer.BYTES);
    return new DevicePadding(liveCount, 0);
  }

  /**
   * Describes a batch that is padded anywhere.
   *
   * @param liveMask the address of a byte for each token, which is 0 for padding
   * @return the description
   */
  public static DevicePadding ofLiveMask(long liveMask) {
    checkAddress("liveMask", liveMask, 1);
    return new DevicePadding(0, liveMask);
  }
}
