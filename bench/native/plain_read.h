// The least that any gate must do: look at every logit once.
#pragma once

#include <cstdint>
#include <cstring>

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

// The exclusive or of `count` 32-bit words, from word `first` on.
inline int plainRead(const int* words, int64_t first, int64_t count) {
  using Vector = int __attribute__((vector_size(kVectorBytes)));
  constexpr int64_t kLanes = kVectorBytes / sizeof(int);
  constexpr int64_t kChains = 4;
  words += first;

  Vector chains[kChains] = {};
  const auto add = [&](int64_t chain, int64_t at) {
    Vector loaded;
    std::memcpy(&loaded, words + at, sizeof loaded);
    chains[chain] ^= loaded;
  };
  int64_t at = 0;
  for (; at + kChains * kLanes <= count; at += kChains * kLanes) {
#pragma GCC unroll 4
    for (int64_t chain = 0; chain < kChains; ++chain) {
      add(chain, at + chain * kLanes);
    }
  }
  for (; at + kLanes <= count; at += kLanes) {
    add(0, at);
  }

  const Vector all = chains[0] ^ chains[1] ^ chains[2] ^ chains[3];
  int result = 0;
  for (int64_t lane = 0; lane < kLanes; ++lane) {
    result ^= all[lane];
  }
  for (; at < count; ++at) {
    result ^= words[at];
  }
  return result;
}
