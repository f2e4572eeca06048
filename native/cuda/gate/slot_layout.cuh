// Which experts a lane holds in its registers.
//
// A team of MOE_LANES adjacent lanes routes a token. Each group has a power of two of those lanes,
// which take its experts in turn, four at a time, so that one load reads neighbouring bytes. A
// lane's slots are in the order of their experts, and any empty ones come last.
#pragma once

#include "row.cuh"
#include "team.cuh"

namespace moe::cuda {

constexpr int kLanes = MOE_LANES;

// CudaGateKernel.java has the same limit.
constexpr int kMostSlots = kLanes == 1 ? 16 : 32;

using TokenTeam = Team<kLanes>;

// A value for each slot of a lane. Only those of the slots in use take registers.
using Slots = float[kMostSlots];

// A bit for each slot of a lane.
using SlotSet = uint32_t;

class SlotLayout {
 public:
  MOE_DEVICE explicit SlotLayout(const Descriptor& plan)
      : slots_(plan.slice),
        group_shift_(__clz(plan.groups - 1) - __clz(kLanes - 1)),
        group_(TokenTeam::lane() >> group_shift_),
        group_size_(plan.group_size) {
    const uint32_t first_member = (TokenTeam::lane() & (lanesOfGroup() - 1)) * kQuad;
    first_expert_ = group_ * group_size_ + first_member;
    if (slots_ * kLanes == plan.experts) {
      filled_ = slots_;
    } else {
      filled_ = group_ < static_cast<uint32_t>(plan.groups) ? countFilled(first_member) : 0;
    }
  }

  MOE_DEVICE uint32_t lanesOfGroup() const { return 1U << group_shift_; }

  // It may lie beyond the last group, if their number is no power of two.
  MOE_DEVICE uint32_t group() const { return group_; }

  MOE_DEVICE bool isFilled(int slot) const { return slot < filled_; }

  MOE_DEVICE SlotSet filled() const { return static_cast<SlotSet>((uint64_t{1} << filled_) - 1); }

  MOE_DEVICE uint32_t expertOf(uint32_t slot) const { return first_expert_ + distanceOf(slot); }

  // Gives the first slot of each.
  template <class Action>
  MOE_DEVICE void forEachQuad(Action action) const {
#pragma unroll
    for (int first = 0; first < kMostSlots; first += kQuad) {
      if (first == 0 || first < slots_) {
        action(first);
      }
    }
  }

  template <class Action>
  MOE_DEVICE void forEachSlot(Action action) const {
    forEachQuad([&](int first) {
#pragma unroll
      for (int slot = first; slot < first + kQuad; ++slot) {
        action(slot);
      }
    });
  }

  // With the quads as rows, the largest value of each column. It is never NaN.
  MOE_DEVICE Quad<float> columnMaxima(const Slots& values) const {
    Quad<float> maxima = Quad<float>::ofMinusInfinity();
    forEachSlot([&](int slot) {
      maxima.values[slot % kQuad] = fmaxf(maxima.values[slot % kQuad], values[slot]);
    });
    return maxima;
  }

  // Reads this lane's part of a row. Empty slots get -inf.
  template <class T>
  MOE_DEVICE void load(const T* row, Slots& values) const {
    const T* first_value = row + first_expert_;
    if (group_size_ % kQuad != 0 || reinterpret_cast<uintptr_t>(row) % sizeof(Quad<T>) != 0) {
      forEachSlot([&](int slot) {
        values[slot] = isFilled(slot) ? widen(first_value[distanceOf(slot)]) : -INFINITY;
      });
      return;
    }
    forEachQuad([&](int first) {
      Quad<T> quad = Quad<T>::ofMinusInfinity();
      if (isFilled(first)) {
        quad = *reinterpret_cast<const Quad<T>*>(first_value + distanceOf(first));
      }
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
        values[first + i] = widen(quad.values[i]);
      }
    });
  }

  MOE_DEVICE void store(const Slots& values, float* row) const {
    float* first_value = row + first_expert_;
    forEachSlot([&](int slot) {
      if (isFilled(slot)) {
        first_value[distanceOf(slot)] = values[slot];
      }
    });
  }

 private:
  // From the lane's first expert to that of a slot.
  MOE_DEVICE uint32_t distanceOf(uint32_t slot) const {
    return (slot / kQuad * kQuad << group_shift_) + slot % kQuad;
  }

  MOE_DEVICE int countFilled(uint32_t first_member) const {
    const uint32_t members_of_turn = lanesOfGroup() * kQuad;
    const int whole_turns = static_cast<int>(group_size_ / kQuad >> group_shift_);
    const int left_over = static_cast<int>((group_size_ & (members_of_turn - 1)) - first_member);
    return whole_turns * kQuad + max(0, min(left_over, kQuad));
  }

  int slots_;
  uint32_t group_shift_;  // The driver's compiler folds shifts of constants, but not divisions.
  uint32_t group_;
  uint32_t group_size_;
  uint32_t first_expert_;
  int filled_;
};

}  // namespace moe::cuda
