// The kernel for few experts: each lane holds one token from start to end, and each vector one
// expert. It takes kLanes tokens or more, with no groups and no score matrix.
#pragma once

#include <algorithm>

#include "kernel/rules.h"
#include "kernel/scores.h"
#include "layout.h"

namespace moe::cpu::MOE_ISA {

// Each lane's best kRanks experts so far, best first.
template <int kRanks, bool kCarriesScores>
struct Leaders {
  Floats keys[kRanks];
  Ints ids[kRanks];
  Floats scores[kRanks];

  // Offers must come in order of id, so that a tie keeps the earlier one. `held` ranks are filled.
  MOE_INLINE void offer(Floats key, Ints id, Floats score, int held = kRanks) {
    const Floats offered = key;
    MOE_UNROLL
    for (int rank = 0; rank < held; ++rank) {
      const auto moves_down = offered > keys[rank];
      const Floats old_key = keys[rank];
      keys[rank] = max(key, old_key);
      key = min(key, old_key);
      const Ints old_id = ids[rank];
      ids[rank] = moves_down ? id : old_id;
      id = moves_down ? old_id : id;
      if constexpr (kCarriesScores) {
        const Floats old_score = scores[rank];
        scores[rank] = moves_down ? score : old_score;
        score = moves_down ? old_score : score;
      }
    }
    if (held < kRanks) {
      keys[held] = key;
      ids[held] = id;
      scores[held] = score;
    }
  }
};

// kRanks is k rounded up to a power of two.
template <Score kScore, class Logit, int kRanks, bool kBiased>
class NarrowKernel {
 public:
  explicit NarrowKernel(const Launch& launch) : d_(*launch.descriptor), rows_(d_, launch.tensors) {}

  void run(int64_t first, int64_t end) const {
    for (int64_t token = first; token < end; token += kLanes) {
      routeTile(std::min(token, end - kLanes));  // the last tile may repeat some tokens
    }
  }

 private:
  MOE_INLINE void routeTile(int64_t token) const {
    Floats columns[kMaxNarrowExperts];
    MOE_UNROLL
    for (int expert = 0; expert < kMinNarrowExperts; expert += kStrip) {
      loadColumns(rows_.logits(token) + expert, columns + expert);
    }
    for (int expert = kMinNarrowExperts; expert < d_.experts; expert += kStrip) {
      const int start = std::min(expert, d_.experts - kStrip);
      loadColumns(rows_.logits(token) + start, columns + start);
    }
    Softmax softmax = {};
    if (kScore == Score::kSoftmax && weighsByRowSum(d_)) {
      softmax = softmaxOf(columns);
    }

    Leaders<kRanks, kBiased> leaders;
    MOE_UNROLL
    for (int expert = 0; expert < kRanks; ++expert) {
      offer(leaders, columns, expert, softmax, expert);
    }
    for (int expert = kRanks; expert < d_.experts; ++expert) {
      offer(leaders, columns, expert, softmax, kRanks);
    }

    Floats ids[kRanks];
    Floats weights[kRanks];
    MOE_UNROLL
    for (int rank = 0; rank < kRanks; ++rank) {
      ids[rank] = bitCast<Floats>(leaders.ids[rank]);
      weights[rank] = rank < d_.k ? scoreOf(leaders, rank, softmax) : Floats{};
    }
    const Floats divisor = divisorOf(d_, pairwiseSum<kRanks>(weights));
    MOE_UNROLL
    for (Floats& weight : weights) {
      weight = weight / divisor * d_.scale;
    }
    storeByToken(ids, rows_.ids(token));
    storeByToken(weights, rows_.weights(token));
  }

  MOE_INLINE void loadColumns(const Logit* first_row, Floats* columns) const {
    Floats strips[kStrip];
    MOE_UNROLL
    for (int row = 0; row < kStrip; ++row) {
      strips[row] = loadStrips(first_row + row * d_.row_stride, kStrip * d_.row_stride);
    }
    transpose<kStrip>(strips);
    MOE_UNROLL
    for (int column = 0; column < kStrip; ++column) {
      columns[column] = clean(strips[column]);
    }
  }

  MOE_INLINE Softmax softmaxOf(const Floats* columns) const {
    Floats largest = columns[0];
    for (int expert = 1; expert < d_.experts; ++expert) {
      largest = max(columns[expert], largest);
    }
    Softmax softmax;
    softmax.setMaximum(largest);
    TermSums sums;
    for (int expert = 0; expert < d_.experts; ++expert) {
      sums.add(exp(columns[expert] - softmax.maximum));
    }
    softmax.setSum(sums.perLane());
    return softmax;
  }

  MOE_INLINE void offer(Leaders<kRanks, kBiased>& leaders, const Floats* columns, int expert,
                        const Softmax& softmax, int held) const {
    if constexpr (kBiased) {
      const Floats scores = score<kScore>(columns[expert], softmax);
      leaders.offer(scores + rows_.bias()[expert], splat(expert), scores, held);
    } else {
      leaders.offer(columns[expert], splat(expert), Floats{}, held);
    }
  }

  MOE_INLINE Floats scoreOf(const Leaders<kRanks, kBiased>& leaders, int rank,
                            const Softmax& softmax) const {
    if constexpr (kBiased) {
      return leaders.scores[rank];
    } else if (kScore == Score::kSoftmax && !weighsByRowSum(d_)) {
      if (rank == 0) {
        return leaders.keys[0] > -kInfinity ? splat(1.0F) : Floats{};
      }
      return exp(leaders.keys[rank] - leaders.keys[0]);  // 0 also for the NaN of -inf - -inf
    } else {
      return score<kScore>(leaders.keys[rank], softmax);
    }
  }

  template <int kCount>
  static MOE_INLINE Floats pairwiseSum(const Floats* values) {
    if constexpr (kCount == 1) {
      return *values;
    } else {
      return pairwiseSum<kCount / 2>(values) + pairwiseSum<kCount / 2>(values + kCount / 2);
    }
  }

  MOE_INLINE void storeByToken(Floats* by_rank, Float32* to) const {
    interleave<kRanks>(by_rank);
    if (kRanks <= 2 || d_.k == kRanks) {
      MOE_UNROLL
      for (int64_t i = 0; i < kRanks; ++i) {
        store(to + i * kLanes, by_rank[i]);
      }
      return;
    }
    // k is more than half of kRanks, so two overlapping halves cover a token's results.
    constexpr int kHalf = (kRanks + 1) / 2;
    const int64_t k = d_.k;
    Float32 padded[kLanes][kRanks];
    std::memcpy(padded, by_rank, sizeof padded);
    for (int row = 0; row < kLanes; ++row) {
      std::memcpy(to + row * k, padded[row], kHalf * sizeof(Float32));
      std::memcpy(to + row * k + k - kHalf, padded[row] + k - kHalf, kHalf * sizeof(Float32));
    }
  }

  const Descriptor d_;  // a copy, which the compiler knows that no store changes
  const Rows<Logit> rows_;
};

}  // namespace moe::cpu::MOE_ISA
