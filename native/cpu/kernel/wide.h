// The kernel for whole rows of any width: the lanes hold the experts of one token.
#pragma once

#include "kernel/prefetcher.h"
#include "kernel/rules.h"
#include "kernel/tile.h"
#include "kernel/weights.h"

namespace moe::cpu::MOE_ISA {

// Keys from `to_score`, plus the bias if there is one.
template <class Logit, class ToScore>
MOE_INLINE Buckets writeScoreKeys(const Logit* row, int count, const float* bias, float* keys,
                                  ToScore to_score) {
  if (bias == nullptr) {
    return writeKeys(row, count, keys, [&](Floats logits, int) { return to_score(logits); });
  }
  return writeKeys(row, count, keys, [&](Floats logits, int at) {
    return to_score(logits) + load<Floats>(bias + at);
  });
}

template <class Logit>
MOE_INLINE Buckets writeLogitKeys(const Logit* row, int count, float* keys) {
  return writeKeys(row, count, keys, [](Floats logits, int) { return clean(logits); });
}

template <Score kScore, class Logit>
class WideKernel {
 public:
  explicit WideKernel(const Launch& launch)
      : d_(*launch.descriptor), rows_(d_, launch.tensors), tile_(d_, launch.scratch.start) {}

  void run(int64_t first, int64_t end) {
    for (int64_t token = first; token < end; token += d_.tile_tokens) {
      const auto rows = static_cast<int>(std::min<int64_t>(d_.tile_tokens, end - token));
      const auto next_rows = static_cast<int>(std::min<int64_t>(rows, end - token - rows));
      routeTile(token, rows, next_rows);
    }
  }

 private:
  static constexpr int kPrefetchingStages = 7;

  void routeTile(int64_t token, int rows, int next_rows) {
    const int experts = d_.experts;
    Prefetcher next_tile(rows_.logits(next_rows > 0 ? token + rows : token), next_rows,
                         experts * int64_t{sizeof(Logit)},
                         next_rows > 0 ? d_.row_stride * int64_t{sizeof(Logit)} : 0,
                         kPrefetchingStages);
    for (int row = 0; row < rows; ++row) {
      tile_.setBuckets(row,
                       writeRowKeys(rows_.logits(token + row), tile_.keys(row), softmax_[row]));
      next_tile.advance();
    }
    if (d_.groups > 1) {
      keepBestGroups(rows);
    }
    tile_.choose(rows, experts, [&] { next_tile.advance(); });
    for (int row = 0; row < rows; ++row) {
      pickLogits(rows_.logits(token + row), tile_.chosen(row), d_.k, tile_.picked<Logit>(row));
      next_tile.advance();
    }
    for (int row = 0; row < rows; ++row) {
      finishRow(token + row, row);
      next_tile.advance();
    }
  }

  MOE_INLINE Buckets writeRowKeys(const Logit* logits, float* keys, Softmax& softmax) const {
    if constexpr (kScore == Score::kSoftmax) {
      return writeSoftmaxKeys(logits, keys, softmax);
    } else if (ranksLogits(d_)) {
      return writeLogitKeys(logits, d_.experts, keys);
    } else {
      return writeScoreKeys(logits, d_.experts, rows_.bias(), keys,
                            [&](Floats x) { return score<kScore>(x, softmax); });
    }
  }

  MOE_INLINE Buckets writeSoftmaxKeys(const Logit* logits, float* keys, Softmax& softmax) const {
    const int experts = d_.experts;
    const Buckets buckets = writeLogitKeys(logits, experts, keys);
    if (!needsRowSum(d_)) {
      return buckets;
    }
    softmax.setMaximum(buckets.largest());
    if (ranksLogits(d_)) {
      const int64_t sum = sumTerms(keys, experts, softmax.maximum, [](Floats, int) {});
      softmax.setSum(splat(static_cast<float>(sum)));
      return buckets;
    }
    const int64_t sum = sumTerms(keys, experts, softmax.maximum,
                                 [&](Floats terms, int at) { store(keys + at, terms); });
    softmax.setSum(splat(static_cast<float>(sum)));
    return writeScoreKeys(reinterpret_cast<const Float32*>(keys), experts, rows_.bias(), keys,
                          [divisor = softmax.sum](Floats terms) { return terms / divisor; });
  }

  void keepBestGroups(int rows) {
    tile_.rateGroups(rows, d_.experts);
    for (int row = 0; row < rows; ++row) {
      tile_.dropGroups(row, tile_.ratings() + int64_t{row} * d_.groups, {0, d_.experts});
    }
    for (int row = 0; row < rows; ++row) {
      tile_.refillBuckets(row, d_.experts);
    }
  }

  MOE_INLINE void finishRow(int64_t token, int row) {
    if (d_.wants_scores != 0) {
      writeScores<kScore>(rows_.logits(token), d_.experts, softmax_[row], rows_.scores(token));
    }
    writeResults<kScore>(d_, tile_.chosen(row), tile_.picked<Logit>(row), softmax_[row],
                         rows_.ids(token), rows_.weights(token));
  }

  const Descriptor& d_;
  const Rows<Logit> rows_;
  Tile tile_;
  Softmax softmax_[kMaxTileTokens];
};

}  // namespace moe::cpu::MOE_ISA
