// From a row of logits to a row of keys in scratch.
#pragma once

#include "kernel/scores.h"
#include "simd/vectors.h"

namespace moe::cpu::MOE_ISA {

// The key of padding and of a dropped group's experts. It fails every comparison, even with -inf.
constexpr float kExcluded = std::numeric_limits<float>::quiet_NaN();

// Bucket i holds the largest key at the positions i, i + kChunk, i + 2 kChunk and so on.
struct Buckets {
  Floats maxima[kChunkVectors];

  static MOE_INLINE Buckets empty() {
    Buckets buckets;
    MOE_UNROLL
    for (Floats& maximum : buckets.maxima) {
      maximum = splat(-kInfinity);
    }
    return buckets;
  }

  [[nodiscard]] MOE_INLINE Floats largest() const {
    Floats result = maxima[0];
    MOE_UNROLL
    for (int i = 1; i < kChunkVectors; ++i) {
      result = max(result, maxima[i]);
    }
    return maxOfLanes(result);
  }
};

// Writes key_of(logits, position) for a row, padded to whole chunks. `keys` may be the row itself.
template <class Logit, class KeyOf>
MOE_INLINE Buckets writeKeys(const Logit* row, int count, float* keys, KeyOf key_of) {
  Buckets buckets = Buckets::empty();
  int chunk = 0;
  for (; chunk + kChunk <= count; chunk += kChunk) {
    MOE_UNROLL
    for (int i = 0; i < kChunkVectors; ++i) {
      const int at = chunk + i * kLanes;
      const Floats key = key_of(loadLogits(row + at), at);
      store(keys + at, key);
      buckets.maxima[i] = max(key, buckets.maxima[i]);
    }
  }
  if (chunk < count) {
    MOE_UNROLL
    for (int i = 0; i < kChunkVectors; ++i) {
      const int at = chunk + i * kLanes;
      Floats key = splat(kExcluded);
      if (at < count) {
        key = keepFirst(key_of(loadUpTo(row + at, count - at), at), count - at, kExcluded);
      }
      store(keys + at, key);
      buckets.maxima[i] = max(key, buckets.maxima[i]);
    }
  }
  return buckets;
}

MOE_INLINE Buckets bucketsOf(const float* keys, int count) {
  Buckets buckets = Buckets::empty();
  for (int chunk = 0; chunk < count; chunk += kChunk) {
    MOE_UNROLL
    for (int i = 0; i < kChunkVectors; ++i) {
      buckets.maxima[i] = max(load<Floats>(keys + chunk + i * kLanes), buckets.maxima[i]);
    }
  }
  return buckets;
}

// Sums softmax's terms over a row of clean logits in scratch, and hands each vector to on_terms.
template <class OnTerms>
MOE_INLINE int64_t sumTerms(const float* logits, int count, Floats maximum, OnTerms on_terms) {
  constexpr int kRun = TermSums::kMaxTerms * kLanes;
  int64_t total = 0;
  for (int run = 0; run < count; run += kRun) {
    const int end = count - run < kRun ? count : run + kRun;
    TermSums sums;
    for (int at = run; at < end; at += kLanes) {
      const Floats terms = exp(load<Floats>(logits + at) - maximum);  // 0 for padding
      sums.add(terms);
      on_terms(terms, at);
    }
    total += sums.total();
  }
  return total;
}

template <Score kScore, class Logit>
void writeScores(const Logit* row, int count, const Softmax& softmax, Float32* scores) {
  for (int at = 0; at < count; at += kLanes) {
    storeUpTo(scores + at, score<kScore>(loadUpTo(row + at, count - at), softmax), count - at);
  }
}

}  // namespace moe::cpu::MOE_ISA
