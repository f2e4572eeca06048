package io.moegating.tiling;

/** Which of the kernels a piece of hardware runs. */
public enum DeviceKind {
  /** A processor, whose scratch memory is each core's own cache. */
  CPU,
  /** An NVIDIA GPU, whose cores are its multiprocessors and whose scratch is shared memory. */
  GPU,
  /** A Huawei NPU, whose cores are its vector cores and whose scratch is the Unified Buffer. */
  ASCEND
}
