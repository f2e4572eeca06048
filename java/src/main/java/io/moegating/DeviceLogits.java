package io.moegating;

import static io.moegating.internal.Arguments.checkAddress;
import static io.moegating.internal.Arguments.checkRange;

import java.util.Objects;

/**
 * A matrix of logits in a GPU's or NPU's memory, one row a token, for {@link Gate#enqueue}. It only
 * describes the memory: the caller owns it, and answers for its size. Immutable.
 */
public final class DeviceLogits {
  private static final long MAX_LOGITS = 1L << 56;

  private final long address;
  private final LogitType type;
  private final int tokens;
  private final int experts;
  private final long stride;

  private DeviceLogits(long address, LogitType type, int tokens, int experts, long stride) {
    checkAddress("address", address, Objects.requireNonNull(type, "type").bytes());
    checkRange("tokens", tokens, 0, Integer.MAX_VALUE);
    checkRange("experts", experts, 1, GateSpec.MAX_EXPERTS);
    checkRange("stride", stride, experts, MAX_LOGITS / Math.max(1, tokens));
    this.address = address;
    this.type = type;
    this.tokens = tokens;
    this.experts = experts;
    this.stride = stride;
  }

  /**
   * Describes rows that lie one after another.
   *
   * @param address the first logit's, a multiple of its size; rows aligned to 16 bytes load fastest
   * @param type how the logits are stored
   * @param tokens the rows that the memory holds
   * @param experts the logits in a row
   * @return the description
   */
  public static DeviceLogits of(long address, LogitType type, int tokens, int experts) {
    return new DeviceLogits(address, type, tokens, experts, experts);
  }

  /**
   * Describes rows with gaps between them.
   *
   * @param stride from the start of one row to the start of the next, in logits
   * @return the new description
   */
  public DeviceLogits strided(long stride) {
    return new DeviceLogits(address, type, tokens, experts, stride);
  }

  /** {@return the address of the first logit} */
  public long address() {
    return address;
  }

  /** {@return how the logits are stored} */
  public LogitType type() {
    return type;
  }

  /** {@return the rows} */
  public int tokens() {
    return tokens;
  }

  /** {@return the logits in a row} */
  public int experts() {
    return experts;
  }

  /** {@return the logits from the start of one row to the start of the next} */
  public long stride() {
    return stride;
  }
}
