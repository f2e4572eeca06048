// The kernel for rows that are cut into parts, between cores or into tiles on one core. Each part
// reports on each token in the exchange, and later steps read all the parts' reports.
#pragma once

#include "kernel/wide.h"

namespace moe::cpu::MOE_ISA {

template <Score kScore, class Logit>
class PartsKernel {
 public:
  explicit PartsKernel(const Launch& launch)
      : d_(*launch.descriptor),
        rows_(d_, launch.tensors),
        tile_(d_, launch.scratch.start),
        layout_(d_),
        exchange_(static_cast<char*>(launch.exchange.start)),
        parts_(partsOf(d_)) {}

  // One step of one part, for a wave of tokens. The parts share out the merge by tokens.
  void runStep(Step step, int part, int64_t wave_start, int tokens) {
    wave_start_ = wave_start;
    if (step == Step::kMerge) {
      for (int64_t slot = int64_t{tokens} * part / parts_;
           slot < int64_t{tokens} * (part + 1) / parts_; ++slot) {
        merge(wave_start + slot);
      }
      return;
    }
    for (int done = 0; done < tokens; done += d_.tile_tokens) {
      runOnTile(step, part, wave_start + done, std::min(d_.tile_tokens, tokens - done));
    }
  }

  void runAllSteps(int64_t first, int64_t end) {
    for (int64_t wave = first; wave < end; wave += d_.wave_tokens) {
      const auto tokens = static_cast<int>(std::min<int64_t>(d_.wave_tokens, end - wave));
      for (const Step step : kStepsOfCutRows) {
        for (int part = 0; part < parts_; ++part) {
          runStep(step, part, wave, tokens);
        }
      }
    }
  }

 private:
  void runOnTile(Step step, int part, int64_t token, int rows) {
    if (step == Step::kChoose) {
      choose(part, token, rows);
    } else if (step == Step::kRate && d_.groups > 1) {
      rate(part, token, rows);
    } else if (step != Step::kRate && needsRowSum(d_)) {
      for (int row = 0; row < rows; ++row) {
        measure(step, part, token + row);
      }
    }
  }

  void measure(Step step, int part, int64_t token) {
    const Span experts = expertsOfPart(d_, part);
    const Buckets buckets =
        writeLogitKeys(rows_.logits(token) + experts.start, experts.count, tile_.keys(0));
    if (step == Step::kMaximum) {
      header(part, token).maximum = buckets.largest()[0];
    } else {
      header(part, token).sum =
          sumTerms(tile_.keys(0), experts.count, maximumOf(token).maximum, [](Floats, int) {});
    }
  }

  void rate(int part, int64_t token, int rows) {
    const Span experts = expertsOfPart(d_, part);
    const int64_t groups = experts.count / groupSize();
    writeTileKeys(experts, token, rows);
    tile_.rateGroups(rows, experts.count);
    for (int row = 0; row < rows; ++row) {
      std::copy_n(tile_.ratings() + row * groups, groups, ratings(part, token + row));
    }
  }

  void choose(int part, int64_t token, int rows) {
    const Span experts = expertsOfPart(d_, part);
    writeTileKeys(experts, token, rows);
    for (int row = 0; row < rows && d_.groups > 1; ++row) {
      collectRatings(token + row, tile_.ratings());
      tile_.dropGroups(row, tile_.ratings(), experts);
      tile_.refillBuckets(row, experts.count);
    }
    tile_.choose(rows, experts.count, [] {});
    for (int row = 0; row < rows; ++row) {
      header(part, token + row).candidates = tile_.chosenCount(row);
      int64_t* best = candidates(part, token + row);
      for (int rank = 0; rank < tile_.chosenCount(row); ++rank) {
        const int position = tile_.chosen(row)[rank];
        best[rank] = sortKey(tile_.keys(row)[position], experts.start + position);
      }
      if (d_.wants_scores != 0) {
        writeScores<kScore>(rows_.logits(token + row) + experts.start, experts.count,
                            softmaxOf(token + row), rows_.scores(token + row) + experts.start);
      }
    }
  }

  void merge(int64_t token) {
    int count = 0;
    for (int part = 0; part < parts_; ++part) {
      const int reported = header(part, token).candidates;
      std::copy_n(candidates(part, token), reported, tile_.sortKeys() + count);
      count += reported;
    }
    orderBySorting(tile_.sortKeys(), count, d_.k, tile_.chosen(0));
    pickLogits(rows_.logits(token), tile_.chosen(0), d_.k, tile_.picked<Logit>(0));
    writeResults<kScore>(d_, tile_.chosen(0), tile_.picked<Logit>(0), softmaxOf(token),
                         rows_.ids(token), rows_.weights(token));
  }

  void writeTileKeys(Span experts, int64_t token, int rows) {
    const float* bias = rows_.bias() == nullptr ? nullptr : rows_.bias() + experts.start;
    for (int row = 0; row < rows; ++row) {
      const Logit* logits = rows_.logits(token + row) + experts.start;
      if (ranksLogits(d_)) {
        tile_.setBuckets(row, writeLogitKeys(logits, experts.count, tile_.keys(row)));
      } else {
        const Softmax softmax = softmaxOf(token + row);
        tile_.setBuckets(row, writeScoreKeys(logits, experts.count, bias, tile_.keys(row),
                                             [&](Floats x) { return score<kScore>(x, softmax); }));
      }
    }
  }

  void collectRatings(int64_t token, float* all) const {
    for (int part = 0; part < parts_; ++part) {
      all = std::copy_n(ratings(part, token), expertsOfPart(d_, part).count / groupSize(), all);
    }
  }

  [[nodiscard]] Softmax maximumOf(int64_t token) const {
    float largest = -kInfinity;
    for (int part = 0; part < parts_; ++part) {
      largest = std::max(largest, header(part, token).maximum);
    }
    Softmax softmax = {};
    softmax.setMaximum(splat(largest));
    return softmax;
  }

  [[nodiscard]] Softmax softmaxOf(int64_t token) const {
    if (!needsRowSum(d_)) {
      return Softmax{};
    }
    int64_t sum = 0;
    for (int part = 0; part < parts_; ++part) {
      sum += header(part, token).sum;
    }
    Softmax softmax = maximumOf(token);
    softmax.setSum(splat(static_cast<float>(sum)));
    return softmax;
  }

  [[nodiscard]] int groupSize() const { return d_.experts / d_.groups; }

  [[nodiscard]] char* report(int part, int64_t token) const {
    return exchange_ + part * layout_.part_bytes + (token - wave_start_) * layout_.report_bytes;
  }
  [[nodiscard]] ReportHeader& header(int part, int64_t token) const {
    return *reinterpret_cast<ReportHeader*>(report(part, token));
  }
  [[nodiscard]] int64_t* candidates(int part, int64_t token) const {
    return reinterpret_cast<int64_t*>(report(part, token) + sizeof(ReportHeader));
  }
  [[nodiscard]] float* ratings(int part, int64_t token) const {
    return reinterpret_cast<float*>(report(part, token) + layout_.ratings);
  }

  const Descriptor& d_;
  const Rows<Logit> rows_;
  Tile tile_;
  const ExchangeLayout layout_;
  char* const exchange_;
  const int parts_;
  int64_t wave_start_ = 0;
};

}  // namespace moe::cpu::MOE_ISA
