// Batcher's odd-even merge sort, unrolled at compile time so that the keys stay in registers.
#pragma once

#include <utility>

#include "arithmetic.cuh"

namespace moe::cuda {

template <int kSize>
struct SortingNetwork {
  int upper[kSize * kSize] = {};
  int lower[kSize * kSize] = {};
  int exchanges = 0;

  constexpr SortingNetwork() {
    for (int run = 1; run < kSize; run *= 2) {
      for (int distance = run; distance > 0; distance /= 2) {
        addStage(run, distance);
      }
    }
  }

  // One stage of merging sorted runs in pairs.
  constexpr void addStage(int run, int distance) {
    for (int start = distance % run; start + distance < kSize; start += 2 * distance) {
      for (int at = start; at < start + distance && at + distance < kSize; ++at) {
        if (at / (2 * run) == (at + distance) / (2 * run)) {
          upper[exchanges] = at;
          lower[exchanges++] = at + distance;
        }
      }
    }
  }
};

template <int kSize>
constexpr SortingNetwork<kSize> kNetwork;

template <int kUpper, int kLower, int kSize>
MOE_DEVICE void exchange(Key (&keys)[kSize]) {
  const Key larger = max(keys[kUpper], keys[kLower]);
  keys[kLower] = min(keys[kUpper], keys[kLower]);
  keys[kUpper] = larger;
}

template <int kSize, int... kSteps>
MOE_DEVICE void runNetwork(Key (&keys)[kSize], std::integer_sequence<int, kSteps...>) {
  (exchange<kNetwork<kSize>.upper[kSteps], kNetwork<kSize>.lower[kSteps]>(keys), ...);
}

template <int kSize>
MOE_DEVICE void sortDescending(Key (&keys)[kSize]) {
  runNetwork(keys, std::make_integer_sequence<int, kNetwork<kSize>.exchanges>{});
}

}  // namespace moe::cuda
