// Operations across a team of adjacent lanes. Every lane of the warp must take part.
#pragma once

#include "arithmetic.cuh"

namespace moe::cuda {

constexpr int kWarpLanes = 32;
constexpr uint32_t kWholeWarp = 0xFFFFFFFFU;

#if __CUDA_ARCH__ >= 800
constexpr bool kHasRedux = true;
#else
constexpr bool kHasRedux = false;
#endif

MOE_DEVICE uint32_t laneInWarp() { return threadIdx.x % kWarpLanes; }

// The sum of this lane's value and the earlier lanes'.
MOE_DEVICE uint32_t sumThroughLane(uint32_t value) {
  for (uint32_t distance = 1; distance < kWarpLanes; distance *= 2) {
    const uint32_t earlier = __shfl_up_sync(kWholeWarp, value, distance);
    value += laneInWarp() >= distance ? earlier : 0;
  }
  return value;
}

// Adds aligned runs of kLanes as a tree of adjacent pairs.
template <int kLanes>
MOE_DEVICE float pairwiseSum(float value) {
#pragma unroll
  for (int distance = 1; distance < kLanes; distance *= 2) {
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  }
  return value;
}

// Merges aligned runs of `lanes`, a power of two.
MOE_DEVICE TopTwo mergeAcross(TopTwo top, int lanes) {
#pragma unroll 1
  for (int distance = 1; distance < lanes; distance *= 2) {
    top.merge({__shfl_xor_sync(kWholeWarp, top.best, distance),
               __shfl_xor_sync(kWholeWarp, top.second, distance)});
  }
  return top;
}

template <int kLanes>
struct Team {
  static MOE_DEVICE uint32_t lane() { return threadIdx.x % kLanes; }

  static MOE_DEVICE uint32_t firstLane() { return laneInWarp() - lane(); }

  // This lane and the team's earlier ones, as bits of the warp.
  static MOE_DEVICE uint32_t lanesSoFar() { return ((2U << lane()) - 1) << firstLane(); }

  template <class T>
  static MOE_DEVICE T from(int lane, T value) {
    return __shfl_sync(kWholeWarp, value, lane, kLanes);
  }

  // These are templates so that a chip without redux never looks its functions up.
  template <class Word>
  static MOE_DEVICE Word largest(Word key) {
    if constexpr (kUsesRedux) {
      return __reduce_max_sync(kWholeWarp, key);
    } else {
      return fold(key, [](Key left, Key right) { return max(left, right); });
    }
  }

  template <class Word>
  static MOE_DEVICE Word sum(Word value) {
    if constexpr (kUsesRedux) {
      return __reduce_add_sync(kWholeWarp, value);
    } else {
      return fold(value, [](uint32_t left, uint32_t right) { return left + right; });
    }
  }

  // Each value must be below 2^51.
  static MOE_DEVICE uint64_t wideSum(uint64_t value) {
    constexpr int kLowBits = 24;
    const uint64_t high = sum(static_cast<uint32_t>(value >> kLowBits));
    return (high << kLowBits) + sum(static_cast<uint32_t>(value) % (1U << kLowBits));
  }

 private:
  // Teams within a warp would have to take turns at redux, so they shuffle.
  static constexpr bool kUsesRedux = kHasRedux && kLanes == kWarpLanes;

  template <class Combine>
  static MOE_DEVICE uint32_t fold(uint32_t value, Combine combine) {
#pragma unroll
    for (int distance = 1; distance < kLanes; distance *= 2) {
      value = combine(value, __shfl_xor_sync(kWholeWarp, value, distance));
    }
    return value;
  }
};

using Warp = Team<kWarpLanes>;

}  // namespace moe::cuda
