// From a row of keys and a floor to the best positions in order. Equal keys: lower position first.
#pragma once

#include <algorithm>
#include <functional>

#include "layout.h"
#include "simd/vectors.h"

namespace moe::cpu::MOE_ISA {

// Lists, in order, the positions that may be among the k best, and returns how many there are.
// A chunk of position 0 follows them, so that a reader may overshoot.
MOE_INLINE int listSurvivors(const float* keys, int count, float floor, int k, uint16_t* list) {
  const int enough = std::max(k, kChunk / 2);
  const Floats floors = splat(floor);
  PositionPacker packer;
  int listed = 0;
  int at = 0;
  for (; at < count && listed < enough; at += kChunk) {
    const uint32_t mask = chunkAbove<true>(keys + at, floors);
    packer.packNext(mask, list + listed);
    listed += __builtin_popcount(mask);
  }
  // Once k keys have reached the floor, a later one that only equals it has lost the tie.
  for (; at < count; at += kChunk) {
    const uint32_t mask = chunkAbove<false>(keys + at, floors);
    packer.packNext(mask, list + listed);
    listed += __builtin_popcount(mask);
  }
  std::memset(list + listed, 0, kChunk * sizeof(uint16_t));
  return listed;
}

// Integers that order as the floats do. Adding 0 first makes -0 equal +0.
MOE_INLINE Ints orderedBits(Floats keys) {
  const auto bits = bitCast<Ints>(keys + 0.0F);
  return bits ^ (bits >> 31 & INT32_MAX);
}

// A key above its inverted position, so that one comparison settles both the value and the tie.
MOE_INLINE int64_t sortKey(float key, int position) {
  const auto bits = bitCast<int32_t>(key + 0.0F);
  const int64_t ordered = bits ^ (bits >> 31 & INT32_MAX);
  return ordered * (int64_t{1} << 32) + (kMaxExperts - position);
}

MOE_INLINE int32_t positionOf(int64_t sort_key) {
  return kMaxExperts - static_cast<int32_t>(sort_key & INT32_MAX);
}

inline void orderBySorting(int64_t* sort_keys, int count, int wanted, int32_t* order) {
  std::nth_element(sort_keys, sort_keys + wanted - 1, sort_keys + count, std::greater<>());
  std::sort(sort_keys, sort_keys + wanted, std::greater<>());
  for (int rank = 0; rank < wanted; ++rank) {
    order[rank] = positionOf(sort_keys[rank]);
  }
}

// Up to kMaxCounted keys, ranked by counting the better ones, with no branch on their values.
// Loops run to `span`, which is at least `count` and a multiple of kStep: a span that stays the
// same from row to row keeps their branches predictable.
class FewKeys {
 public:
  static constexpr int kStep = 4;

  MOE_INLINE void gather(const float* keys, const uint16_t* positions, int span) {
    for (int first = 0; first < span; first += kStep) {
      MOE_UNROLL
      for (int i = first; i < first + kStep; ++i) {
        store(slots_ + i, keys[positions[i]]);
      }
    }
  }

  MOE_INLINE void rankGathered(int count, int span) { rank(slots_, count, span); }

  // Afterwards rankOf(0) to rankOf(span - 1) are 0 to span - 1 in some order.
  MOE_INLINE void rank(const void* float_keys, int count, int span) {
    alignas(64) int32_t keys[kMaxCounted];
    for (int at = 0; at < span; at += kLanes) {
      const Ints ordered = orderedBits(load<Floats>(static_cast<const float*>(float_keys) + at));
      store(keys + at, laneNumbers() < count - at ? ordered : splat(kBelowAll));
    }
    for (int at = 0; at < span; at += kLanes) {
      store(slots_ + at, countBetter(keys, at, span));
    }
  }

  [[nodiscard]] MOE_INLINE int rankOf(int index) const { return slots_[index]; }

  MOE_INLINE void writeOrder(const uint16_t* positions, int span, int32_t* order) const {
    for (int first = 0; first < span; first += kStep) {
      MOE_UNROLL
      for (int i = first; i < first + kStep; ++i) {
        order[slots_[i]] = positions[i];
      }
    }
  }

 private:
  static constexpr int32_t kBelowAll = INT32_MIN + 1;

  static MOE_INLINE Ints countAbove(const int32_t* keys, int from, int to, Ints bar) {
    Ints above = {};
    for (int first = from; first < to; first += kStep) {
      MOE_UNROLL
      for (int i = first; i < first + kStep; ++i) {
        above = keys[i] > bar ? above + 1 : above;
      }
    }
    return above;
  }

  // An earlier key is better if it is above own - 1, and a later one if it is above own.
  static MOE_INLINE Ints countBetter(const int32_t* keys, int at, int span) {
    const auto own = load<Ints>(keys + at);
    Ints better[2] = {countAbove(keys, 0, at, own - 1), countAbove(keys, at + kLanes, span, own)};
    MOE_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      if (i % kStep == 0 && at + i >= span) {
        break;
      }
      const Ints bar = own + (laneNumbers() > i);
      better[i % 2] = keys[at + i] > bar ? better[i % 2] + 1 : better[i % 2];
    }
    return better[0] + better[1];
  }

  alignas(64) int32_t slots_[kMaxCounted];  // the keys, and then their ranks
};

}  // namespace moe::cpu::MOE_ISA
