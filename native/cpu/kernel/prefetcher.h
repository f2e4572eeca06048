#pragma once

#include <algorithm>

#include "simd/types.h"

namespace moe::cpu::MOE_ISA {

// Fetches the next tile a little at a time. Only a tile's first stage reads logits, so without
// this the memory would idle through the others.
class Prefetcher {
 public:
  // Asks for `rows` rows of `row_bytes` each, over about `calls` calls of advance() for each row.
  MOE_INLINE Prefetcher(const void* first_row, int rows, int64_t row_bytes, int64_t stride_bytes,
                        int calls)
      : next_(static_cast<const char*>(first_row)),
        // Rows far apart are left to the hardware.
        end_(next_ + (stride_bytes <= 2 * row_bytes && rows > 0
                          ? (rows - 1) * stride_bytes + row_bytes
                          : 0)),
        step_((stride_bytes / calls + kLine - 1) & -kLine) {}

  MOE_INLINE void advance() {
    const char* stop = next_ + std::min(step_, end_ - next_);
    for (const char* line = next_; line < stop; line += kLine) {
      __builtin_prefetch(line, 0, 2);
    }
    next_ = stop;
  }

 private:
  static constexpr int64_t kLine = 64;

  const char* next_;
  const char* end_;
  int64_t step_;
};

}  // namespace moe::cpu::MOE_ISA
