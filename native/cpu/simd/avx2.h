// What vectors.h needs from AVX2, FMA and F16C.
#pragma once

#include <immintrin.h>

#include "simd/table_packer.h"
#include "simd/types.h"

namespace moe::cpu::avx2 {

MOE_INLINE Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
MOE_INLINE Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
MOE_INLINE Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
MOE_INLINE Floats sqrt(Floats x) { return _mm256_sqrt_ps(x); }

MOE_INLINE Floats loadLogits(const Float32* from) { return load<Floats>(from); }
MOE_INLINE Floats loadLogits(const Float16* from) { return _mm256_cvtph_ps(load<__m128i>(from)); }
MOE_INLINE Floats loadLogits(const Bfloat16* from) {
  return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(load<__m128i>(from)), 16));
}

template <class Logit>
MOE_INLINE Floats loadStrips(const Logit* from, int64_t /*gap*/) {
  return loadLogits(from);
}

MOE_INLINE Ints loadPositions(const uint16_t* from) {
  return bitCast<Ints>(_mm256_cvtepu16_epi32(load<__m128i>(from)));
}

MOE_INLINE Floats gather(const float* from, Ints index) {
  return _mm256_i32gather_ps(from, bitCast<__m256i>(index), sizeof(float));
}

template <bool kOrEqual>
MOE_INLINE uint32_t chunkAbove(const float* keys, Floats floor) {
  constexpr int kPredicate = kOrEqual ? _CMP_LE_OQ : _CMP_LT_OQ;
  uint32_t mask = 0;
  MOE_UNROLL
  for (int at = 0; at < kChunk; at += kLanes) {
    const Floats above = _mm256_cmp_ps(floor, load<Floats>(keys + at), kPredicate);
    mask |= static_cast<uint32_t>(_mm256_movemask_ps(above)) << at;
  }
  return mask;
}

}  // namespace moe::cpu::avx2

#include "simd/partial_by_copy.h"
