// A PositionPacker for instruction sets with no compress instruction.
#pragma once

#include "simd/types.h"

namespace moe::cpu::MOE_ISA {

// For each byte, the positions of its set bits and how many there are.
struct SetBits {
  alignas(16) uint16_t positions[256][8] = {};
  uint8_t count[256] = {};

  constexpr SetBits() {
    for (int byte = 0; byte < 256; ++byte) {
      for (uint16_t bit = 0; bit < 8; ++bit) {
        if ((byte >> bit & 1) != 0) {
          positions[byte][count[byte]++] = bit;
        }
      }
    }
  }
};

constexpr SetBits kSetBits;

// Lists the positions that each chunk's mask marks, one chunk after another.
class PositionPacker {
 public:
  MOE_INLINE void packNext(uint32_t mask, uint16_t* to) {
    MOE_UNROLL
    for (int shift = 0; shift < kChunk; shift += 8) {
      const uint32_t byte = mask >> shift & 0xFF;
      store(to, load<Positions>(kSetBits.positions[byte]) + first_);
      to += kSetBits.count[byte];
      first_ += 8;
    }
  }

 private:
  using Positions = uint16_t __attribute__((vector_size(16)));
  Positions first_ = {};
};

}  // namespace moe::cpu::MOE_ISA
