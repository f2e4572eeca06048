// Loads and stores of part of a vector, for instruction sets that cannot mask every width.
// Include it after loadLogits is declared.
#pragma once

#include "simd/types.h"

namespace moe::cpu::MOE_ISA {

// Copies up to kLanes values as two overlapping blocks of a fixed size, which beats calling memcpy.
template <int kBlock, class Value>
MOE_INLINE void copyFew(Value* to, const Value* from, int count) {
  if (count >= kBlock) {
    std::memcpy(to, from, kBlock * sizeof(Value));
    std::memcpy(to + count - kBlock, from + count - kBlock, kBlock * sizeof(Value));
  } else if constexpr (kBlock > 1) {
    copyFew<kBlock / 2>(to, from, count);
  }
}

template <class Logit>
MOE_INLINE Floats loadFirstLogits(const Logit* from, int count) {
  Logit padded[kLanes] = {};
  copyFew<kLanes / 2>(padded, from, count);
  return loadLogits(padded);
}

MOE_INLINE void storeFirst(void* to, Floats values, int count) {
  Float32 all[kLanes];
  store(all, values);
  copyFew<kLanes / 2>(static_cast<Float32*>(to), all, count);
}

MOE_INLINE void storeStrip(void* to, Floats strip, int /*which*/, int count) {
  if (count == kStrip) {
    store(to, strip);
  } else {
    storeFirst(to, strip, count);
  }
}

}  // namespace moe::cpu::MOE_ISA
