// From a row's chosen experts to the caller's ids and weights.
#pragma once

#include "kernel/rules.h"
#include "kernel/scores.h"
#include "simd/vectors.h"

namespace moe::cpu::MOE_ISA {

// Copies the chosen logits side by side, to be scored as vectors.
template <class Logit>
MOE_INLINE void pickLogits(const Logit* row, const int32_t* chosen, int k, Logit* picked) {
  for (int rank = 0; rank < k; ++rank) {
    store(picked + rank, load<Logit>(row + chosen[rank]));
  }
}

// Adds vector after vector as the leaves of a tree of adjacent pairs, padded with zeros.
class PairwiseSum {
 public:
  MOE_INLINE void add(Floats values) {
    Floats sum = sumOfLanes(values);
    for (int leaves = count_++; (leaves & 1) != 0; leaves >>= 1) {
      sum = subtrees_[--depth_] + sum;
    }
    subtrees_[depth_++] = sum;
  }

  [[nodiscard]] MOE_INLINE Floats total() const {
    Floats sum = {};
    for (int level = depth_ - 1; level >= 0; --level) {
      sum = subtrees_[level] + sum;
    }
    return sum;
  }

 private:
  Floats subtrees_[16];
  int depth_ = 0;
  int count_ = 0;
};

// `softmax` is read only if the weights need the row's sum.
template <Score kScore, class Logit>
MOE_INLINE void writeResults(const Descriptor& d, const int32_t* chosen, const Logit* picked,
                             const Softmax& softmax, Float32* ids, Float32* weights) {
  const int k = d.k;
  const auto scores_at = [&](int rank) __attribute__((always_inline)) {
    const Floats logits = keepFirst(loadLogits(picked + rank), k - rank, -kInfinity);
    if (kScore == Score::kSoftmax && !weighsByRowSum(d)) {
      Softmax of_chosen;
      of_chosen.setMaximum(clean(splat(loadLogits(picked)[0])));
      return of_chosen.term(logits);
    }
    return score<kScore>(logits, softmax);
  };
  if (k <= kLanes) {
    const Floats scores = scores_at(0);
    storeUpTo(ids, load<Floats>(chosen), k);
    storeUpTo(weights, scores / divisorOf(d, sumOfLanes(scores)) * d.scale, k);
    return;
  }
  PairwiseSum sum;
  for (int rank = 0; rank < k; rank += kLanes) {
    sum.add(scores_at(rank));
  }
  const Floats divisor = divisorOf(d, sum.total());
  for (int rank = 0; rank < k; rank += kLanes) {
    storeUpTo(ids + rank, load<Floats>(chosen + rank), k - rank);
    storeUpTo(weights + rank, scores_at(rank) / divisor * d.scale, k - rank);
  }
}

}  // namespace moe::cpu::MOE_ISA
