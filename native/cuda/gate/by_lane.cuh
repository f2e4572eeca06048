// One lane routes a narrow row by itself, with no shuffle and no shared memory.
#pragma once

#include "gate/keys.cuh"
#include "gate/rounds.cuh"

namespace moe::cuda {

// CudaGateKernel.java has the same limit.
constexpr uint32_t kMostK = 4;

// The token may lie beyond the batch.
MOE_DEVICE void routeToken(const Descriptor& plan, const Operands& operands, uint32_t token) {
  if (token >= static_cast<uint32_t>(plan.tokens)) {
    return;
  }
  const SlotLayout layout(plan);
  Keys keys(plan, operands, layout, token);
  Slots slots;
  float* scores = operands.scores + uint64_t{token} * static_cast<uint32_t>(plan.experts);
  keys.makeRough(slots, scores, /*is_real=*/true);
  keys.makeExact(slots);
  Rounds rounds(layout, slots, layout.filled());

  const auto k = static_cast<uint32_t>(plan.k);
  Candidate winners[kMostK];
  float raw_weights[kMostK] = {};
#pragma unroll
  for (uint32_t rank = 0; rank < kMostK; ++rank) {
    if (rank == 0 || rank < k) {
      winners[rank] = keys.candidate(rounds.nextExpert());
      raw_weights[rank] = keys.rawWeight(winners[rank].value, winners[0].value);
    }
  }
  const float sum = (raw_weights[0] + raw_weights[1]) + (raw_weights[2] + raw_weights[3]);
  const uint64_t first_cell = uint64_t{token} * k;
#pragma unroll
  for (uint32_t rank = 0; rank < kMostK; ++rank) {
    if (rank < k) {
      operands.ids[first_cell + rank] = static_cast<int32_t>(winners[rank].expert);
      operands.weights[first_cell + rank] = weightOf(plan, raw_weights[rank], sum);
    }
  }
}

}  // namespace moe::cuda
