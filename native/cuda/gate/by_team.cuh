// A team of lanes routes a token, and lane r ends with rank r.
//
// Rough keys give a floor, and only the few experts that reach it are scored exactly. If those are
// too many, or the estimates cannot settle the groups, the team plays exact rounds.
#pragma once

#include "gate/floor.cuh"
#include "gate/groups.cuh"
#include "gate/rounds.cuh"
#include "gate/shortlist.cuh"

namespace moe::cuda {

// One lane's part in one token.
class Token {
 public:
  // A spare team in a working warp must join the shuffles, so it repeats the last token.
  MOE_DEVICE Token(const Descriptor& plan, const Operands& operands, uint32_t token)
      : plan_(plan),
        operands_(operands),
        is_real_(token < static_cast<uint32_t>(plan.tokens)),
        token_(min(token, plan.tokens - 1)),
        layout_(plan),
        keys_(plan, operands, layout_, token_),
        shortlist_(reinterpret_cast<Shortlist::Memory*>(scratch())[threadIdx.x / kLanes], plan.k) {}

  MOE_DEVICE void route() {
    Slots keys;
    float* scores = operands_.scores + uint64_t{token_} * static_cast<uint32_t>(plan_.experts);
    keys_.makeRough(keys, scores, is_real_);
    const GroupVerdict groups = judgeGroups(plan_, layout_, keys, keys_.areEstimated());
    const SlotSet survivors = survivorsOf(keys, groups.is_kept);
    const bool fits = shortlist_.tryToList(layout_, groups.is_sure ? survivors : 0);
    const bool needs_rounds = !fits || !groups.is_sure;
    if (TokenTeam::anyInWarp(needs_rounds)) {
      playRounds(keys, groups, needs_rounds);
    }
    shortlist_.rank(keys_);
    weigh();
  }

 private:
  // A NaN survives too, since it counts as -inf and so may reach a floor of -inf.
  MOE_DEVICE SlotSet survivorsOf(const Slots& keys, bool is_kept) const {
    float floor = floorOf(plan_, layout_, keys, is_kept);
    if (keys_.areEstimated()) {
      // The keys that set the floor may be estimated too high, and a winner's too low.
      floor = fmaf(-2.0F, doubtOf(floor), floor);
    }
    SlotSet survivors = 0;
    layout_.forEachSlot([&](int slot) { addIf(!(keys[slot] < floor), survivors, 1U << slot); });
    return is_kept ? survivors & layout_.filled() : 0;
  }

  MOE_DEVICE void playRounds(Slots& keys, GroupVerdict groups, bool is_needed) {
    keys_.makeExact(keys);
    if (keys_.areEstimated()) {
      groups = judgeGroups(plan_, layout_, keys, false);
    }
    Rounds rounds(layout_, keys, is_needed && groups.is_kept ? layout_.filled() : 0);
    shortlist_.listWinners(is_needed, [&] { return rounds.nextExpert(); });
  }

  MOE_DEVICE void weigh() const {
    const auto k = static_cast<uint32_t>(plan_.k);
    const uint32_t rank = TokenTeam::lane();
    const Winner winner = shortlist_.winner(min(rank, k - 1));
    const float raw_weight = keys_.rawWeight(winner.value, shortlist_.winner(0).value);
    const float sum = TokenTeam::pairwiseSum(rank < k ? raw_weight : 0.0F, k);
    if (is_real_ && rank < k) {
      const uint64_t cell = uint64_t{token_} * k + rank;
      operands_.ids[cell] = static_cast<int32_t>(winner.expert);
      operands_.weights[cell] = weightOf(plan_, raw_weight, sum);
    }
  }

  const Descriptor& plan_;
  const Operands& operands_;
  const bool is_real_;
  const uint32_t token_;
  const SlotLayout layout_;
  Keys keys_;
  Shortlist shortlist_;
};

// The token may lie beyond the batch.
MOE_DEVICE void routeToken(const Descriptor& plan, const Operands& operands, uint32_t token) {
  if (TokenTeam::anyInWarp(token < static_cast<uint32_t>(plan.tokens))) {
    Token(plan, operands, token).route();
  }
}

}  // namespace moe::cuda
