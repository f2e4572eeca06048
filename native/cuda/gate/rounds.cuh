// Choosing one expert a round, from exact keys. This serves a lane that has a row to itself, and
// rows that the shortlist cannot hold.
//
// Only finding the next best key takes a pass over the slots. All the experts that share it then
// leave in their order, so a row of ties or NaN takes one pass, whatever k is.
#pragma once

#include "gate/slot_layout.cuh"

namespace moe::cuda {

class Rounds {
 public:
  // It uses the keys up. A team with no allowed slots joins in without playing.
  MOE_DEVICE Rounds(const SlotLayout& layout, Slots& keys, SlotSet allowed)
      : layout_(layout),
        keys_(keys),
        allowed_(allowed),
        is_playing_(TokenTeam::any(allowed != 0)) {}

  // The whole team gets the winner.
  MOE_DEVICE uint32_t nextExpert() {
    const bool needs_key = !TokenTeam::any(tied_ != 0) && is_playing_;
    if (TokenTeam::anyInWarp(needs_key)) {
      takeBestKey(needs_key);
    }
    const uint32_t own = tied_ == 0 ? kNoExpert : layout_.expertOf(__ffs(tied_) - 1);
    const uint32_t winner = TokenTeam::smallest(own);
    if (own == winner) {
      tied_ &= tied_ - 1;
    }
    return winner;
  }

 private:
  static constexpr uint32_t kNoExpert = ~0U;

  // It equals no key, and fmaxf passes over it.
  static constexpr float kGone = NAN;

  MOE_DEVICE void takeBestKey(bool needs_key) {
    float best = -INFINITY;
    layout_.forEachSlot([&](int slot) { best = fmaxf(best, keys_[slot]); });
    best = TokenTeam::largest(allowed_ != 0 ? best : -INFINITY);
    best = needs_key ? best : kGone;
    layout_.forEachSlot([&](int slot) {
      if (keys_[slot] == best) {
        tied_ |= 1U << slot;
        keys_[slot] = kGone;
      }
    });
    tied_ &= allowed_;
  }

  const SlotLayout layout_;
  Slots& keys_;
  const SlotSet allowed_;
  const bool is_playing_;
  SlotSet tied_ = 0;  // have the best key so far, and have not left yet
};

}  // namespace moe::cuda
