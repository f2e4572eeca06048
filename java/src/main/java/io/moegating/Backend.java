package io.moegating;

import io.moegating.internal.Backends;

/** Where a gate runs. */
public enum Backend {
  /** The fastest that works here for the caller's memory. It always opens. */
  AUTO,
  /** Plain Java, which defines the answer and loads nothing native. */
  REFERENCE,
  /** The native vector kernel. */
  CPU,
  /** An NVIDIA GPU. */
  CUDA,
  /** A Huawei Ascend NPU. */
  ASCEND;

  /** {@return whether this back end works here} The first call may load native code. */
  public BackendStatus status() {
    return Backends.status(this);
  }
}
