// A floor that at least k of a token's keys reach, and seldom many more.
//
// The team's keys are dealt into chunks, and the floor is the k-th largest of the chunks' maxima.
// With twice k chunks about 1.4 k keys reach it, and with four times k about 1.15 k.
#pragma once

#include "gate/slot_layout.cuh"

namespace moe::cuda {

// Each lane has kEach consecutive chunks.
template <int kEach>
class ChunkMaxima {
 public:
  MOE_DEVICE ChunkMaxima(const Quad<float>& columns, bool is_kept) {
#pragma unroll
    for (int own = 0; own < kEach; ++own) {
      float maximum = columns.values[own];
#pragma unroll
      for (int column = own + kEach; column < kQuad; column += kEach) {
        maximum = fmaxf(maximum, columns.values[column]);
      }
      maxima_[own] = is_kept ? maximum : -INFINITY;
    }
  }

  // It is never +inf, which ties with FLT_MAX.
  MOE_DEVICE float kthLargest(uint32_t k) {
    sortRuns<kEach * kLanes>();
    // Indexing would move the maxima out of the registers, so this takes the least up to the k-th.
    float kth = FLT_MAX;
#pragma unroll
    for (uint32_t own = 0; own < kEach; ++own) {
      kth = own <= (k - 1) % kEach ? fminf(kth, maxima_[own]) : kth;
    }
    return TokenTeam::from((k - 1) / kEach, kth);
  }

 private:
  // Batcher's bitonic sort, of each run of kRun chunks, largest first.
  template <int kRun>
  MOE_DEVICE void sortRuns() {
    if constexpr (kRun > 1) {
      sortRuns<kRun / 2>();
      exchange<kRun - 1, kRun / 2>();
      exchangeEverCloser<kRun / 4>();
    }
  }

  template <int kDistance>
  MOE_DEVICE void exchangeEverCloser() {
    if constexpr (kDistance > 0) {
      exchange<kDistance, kDistance>();
      exchangeEverCloser<kDistance / 2>();
    }
  }

  // Chunk c meets chunk c ^ kFlip, and the one whose bit kDeciding is clear takes the larger value.
  template <int kFlip, int kDeciding>
  MOE_DEVICE void exchange() {
    float others[kEach];
#pragma unroll
    for (int own = 0; own < kEach; ++own) {
      const float partner = maxima_[own ^ (kFlip % kEach)];
      others[own] = kFlip < kEach ? partner : across(kFlip / kEach, partner);
    }
#pragma unroll
    for (int own = 0; own < kEach; ++own) {
      const bool takes_larger = kDeciding < kEach ? (own & kDeciding) == 0
                                                  : (TokenTeam::lane() & (kDeciding / kEach)) == 0;
      maxima_[own] =
          takes_larger ? fmaxf(maxima_[own], others[own]) : fminf(maxima_[own], others[own]);
    }
  }

  float maxima_[kEach];
};

// It is -inf if fewer than k chunks hold a larger key.
MOE_DEVICE float floorOf(const Descriptor& plan, const SlotLayout& layout, const Slots& keys,
                         bool is_kept) {
  const Quad<float> columns = layout.columnMaxima(keys);
  const uint32_t k = plan.k;
  if (kLanes == kWarpLanes || 2 * k <= plan.groups_kept * layout.lanesOfGroup()) {
    return ChunkMaxima<1>(columns, is_kept).kthLargest(k);
  }
  return ChunkMaxima<kWarpLanes / kLanes>(columns, is_kept).kthLargest(k);
}

}  // namespace moe::cuda
