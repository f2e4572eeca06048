// What the contract makes of a descriptor's options.
#pragma once

#include <cstddef>

#include "simd/vectors.h"
#include "task.h"

namespace moe::cpu::MOE_ISA {

MOE_INLINE bool ranksLogits(const Descriptor& d) {
  return d.has_bias == 0 && (d.groups == 1 || d.group_score == GroupScore::kMax);
}

// Whether the weights need softmax's sum over the whole row, which renormalising can cancel.
MOE_INLINE bool weighsByRowSum(const Descriptor& d) {
  return d.score == Score::kSoftmax &&
         !(ranksLogits(d) && d.renormalize != Renormalize::kNo && d.epsilon == 0);
}

MOE_INLINE bool needsRowSum(const Descriptor& d) {
  return weighsByRowSum(d) || (d.score == Score::kSoftmax && d.wants_scores != 0);
}

// What the chosen scores are divided by. It is 0 only if they all are, and 1 keeps them so.
MOE_INLINE Floats divisorOf(const Descriptor& d, Floats sum) {
  if (d.renormalize == Renormalize::kNo) {
    return splat(1.0F);
  }
  const Floats divisor =
      d.renormalize == Renormalize::kAddEpsilon ? sum + d.epsilon : max(sum, splat(d.epsilon));
  return divisor == 0.0F ? splat(1.0F) : divisor;
}

// The caller's tensors, by token.
template <class Logit>
class Rows {
 public:
  Rows(const Descriptor& d, const Tensors& tensors)
      : tensors_(tensors), stride_(d.row_stride), experts_(d.experts), k_(d.k) {}

  [[nodiscard]] const Logit* logits(int64_t token) const {
    return static_cast<const Logit*>(tensors_.logits) + token * stride_;
  }
  [[nodiscard]] const float* bias() const { return tensors_.bias; }
  [[nodiscard]] Float32* ids(int64_t token) const { return cell(tensors_.ids, token * k_); }
  [[nodiscard]] Float32* weights(int64_t token) const { return cell(tensors_.weights, token * k_); }
  [[nodiscard]] Float32* scores(int64_t token) const {
    return cell(tensors_.scores, token * experts_);
  }

 private:
  static Float32* cell(void* tensor, int64_t index) {
    return static_cast<Float32*>(tensor) + index;
  }

  Tensors tensors_;
  int64_t stride_;
  int64_t experts_;
  int64_t k_;
};

}  // namespace moe::cpu::MOE_ISA
