// A floor that no winner is below: k buckets hold a key at least as large as the k-th largest of
// the bucket maxima, so any smaller key has k better ones.
#pragma once

#include <utility>

#include "kernel/keys.h"
#include "simd/vectors.h"

namespace moe::cpu::MOE_ISA {

constexpr int kHalfChunk = kChunk / 2;

// Batcher's odd-even merge sort for 16 values, as a list of pairs to put in order.
struct SortingNetwork {
  static constexpr int kSteps = 63;
  int first[kSteps] = {};
  int second[kSteps] = {};

  constexpr SortingNetwork() {
    int step = 0;
    for (int run = 1; run < kHalfChunk; run *= 2) {
      for (int gap = run; gap >= 1; gap /= 2) {
        for (int i = gap % run; i + gap < kHalfChunk; ++i) {
          const bool leads_a_pair = (i - gap % run) / gap % 2 == 0;
          if (leads_a_pair && i / (2 * run) == (i + gap) / (2 * run)) {
            first[step] = i;
            second[step++] = i + gap;
          }
        }
      }
    }
  }
};

constexpr SortingNetwork kNetwork;

MOE_INLINE void putLargerFirst(Floats& a, Floats& b) {
  const Floats larger = max(a, b);
  b = min(a, b);
  a = larger;
}

template <int... kStep>
MOE_INLINE void sortDescending(Floats* values, std::integer_sequence<int, kStep...> /*steps*/) {
  (putLargerFirst(values[kNetwork.first[kStep]], values[kNetwork.second[kStep]]), ...);
}

// Half of the buckets of kLanes rows, a row in each lane, sorted. The infinities at both ends let
// the caller take none or all of them.
struct SortedHalf {
  Floats values[kChunk + 1];

  MOE_INLINE SortedHalf(const Buckets* rows, int half, int k) {
    Floats sorted[kHalfChunk];
    MOE_UNROLL
    for (int bucket = 0; bucket < kHalfChunk; bucket += kLanes) {
      MOE_UNROLL
      for (int row = 0; row < kLanes; ++row) {
        sorted[bucket + row] = rows[row].maxima[(half * kHalfChunk + bucket) / kLanes];
      }
      transpose<kLanes>(sorted + bucket);
    }
    sortDescending(sorted, std::make_integer_sequence<int, SortingNetwork::kSteps>{});
    values[0] = splat(kInfinity);
    MOE_UNROLL
    for (int i = 0; i < kHalfChunk; ++i) {
      values[i + 1] = sorted[i];
    }
    for (int i = kHalfChunk; i < k; ++i) {
      values[i + 1] = splat(-kInfinity);
    }
  }
};

// The floors of kLanes rows at once, for k <= kChunk.
inline Floats floorsOfRows(const Buckets* rows, int k) {
  const SortedHalf left(rows, 0, k);
  const SortedHalf right(rows, 1, k);
  Floats floors = splat(-kInfinity);
  for (int from_left = 0; from_left <= k; ++from_left) {
    floors = max(min(left.values[from_left], right.values[k - from_left]), floors);
  }
  return floors;
}

// The floor of one row, sooner: the largest bucket that at least k buckets reach.
inline float floorOfRow(const Buckets& buckets, int k) {
  Floats floor = splat(-kInfinity);
  for (const Floats& maxima : buckets.maxima) {
    Ints reaching[2] = {};  // two chains, for latency
    MOE_UNROLL
    for (int other = 0; other < kChunk; ++other) {
      Ints& count = reaching[other % 2];
      count = buckets.maxima[other / kLanes][other % kLanes] >= maxima ? count + 1 : count;
    }
    floor = reaching[0] + reaching[1] >= k ? max(maxima, floor) : floor;
  }
  return maxOfLanes(floor)[0];
}

// `buckets` must be readable up to a whole number of kLanes rows.
MOE_INLINE void findFloors(const Buckets* buckets, int rows, int k, float* floors) {
  constexpr int kMinRowsToTranspose = 3;
  for (int first = 0; first < rows; first += kLanes) {
    if (k > kChunk) {
      store(floors + first, splat(-kInfinity));
    } else if (rows - first >= kMinRowsToTranspose) {
      store(floors + first, floorsOfRows(buckets + first, k));
    } else {
      for (int row = first; row < rows; ++row) {
        floors[row] = floorOfRow(buckets[row], k);
      }
    }
  }
}

}  // namespace moe::cpu::MOE_ISA
