// The few experts of a token that can still win. They are scored exactly, and ranked by counting
// the better ones.
#pragma once

#include "gate/keys.cuh"

namespace moe::cuda {

struct alignas(8) Winner {
  uint32_t expert;
  float value;  // as a Candidate's
};

class Shortlist {
 public:
  static constexpr uint32_t kRoom = kLanes == kWarpLanes ? 64 : 32;

  // One team's shared memory.
  struct alignas(16) Memory {
    // First an expert. Then its key above its complement, so that the better entry is the larger.
    uint64_t entries[kRoom];
    // The two spare ones put the teams of a warp on different banks.
    Winner winners[kLanes + 2];
  };

  // CudaGateKernel.java reserves this much.
  static_assert(sizeof(Memory) == (kRoom + kLanes + 2) * 8);

  MOE_DEVICE Shortlist(Memory& memory, uint32_t k) : memory_(memory), k_(k) {}

  // Lists the experts of each lane's slots. If the team's are too many, it lists none.
  MOE_DEVICE bool tryToList(const SlotLayout& layout, SlotSet slots) {
    const uint32_t end = TokenTeam::sumThroughLane(__popc(slots));
    count_ = TokenTeam::from(kLanes - 1, end);
    const bool fits = count_ <= kRoom;
    slots = fits ? slots : 0;
    uint64_t* entry = memory_.entries + end;
#pragma unroll 1
    while (slots != 0) {
      const uint32_t slot = 31 - __clz(slots);
      slots ^= 1U << slot;
      expertIn(*--entry) = layout.expertOf(slot);
    }
    return fits;
  }

  // Lists the k experts that `next` gives, if this team needs them. All teams call it alike.
  template <class Next>
  MOE_DEVICE void listWinners(bool is_needed, Next next) {
#pragma unroll 1
    for (uint32_t rank = 0; rank < k_; ++rank) {
      const uint32_t expert = next();
      if (is_needed && TokenTeam::lane() == 0) {
        expertIn(memory_.entries[rank]) = expert;
      }
    }
    count_ = is_needed ? k_ : count_;
  }

  MOE_DEVICE void rank(const Keys& keys) {
    __syncwarp();
    if (!TokenTeam::anyInWarp(count_ > kLanes)) {
      rankWithEachLaneTaking<1>(keys);
    } else if (kRoom == 2 * kLanes || !TokenTeam::anyInWarp(count_ > 2 * kLanes)) {
      rankWithEachLaneTaking<2>(keys);
    } else {
      rankWithEachLaneTaking<kRoom / kLanes>(keys);
    }
    __syncwarp();
  }

  MOE_DEVICE Winner winner(uint32_t rank) const { return memory_.winners[rank]; }

 private:
  static MOE_DEVICE uint32_t& expertIn(uint64_t& entry) {
    return reinterpret_cast<uint32_t&>(entry);
  }

  template <int kEach>
  MOE_DEVICE void rankWithEachLaneTaking(const Keys& keys) {
    Winner own[kEach];
    uint64_t entries[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      const uint32_t place = i * kLanes + TokenTeam::lane();
      const bool is_listed = place < count_;
      const Candidate candidate = keys.candidate(is_listed ? expertIn(memory_.entries[place]) : 0);
      own[i] = {candidate.expert, candidate.value};
      const Key key = is_listed ? keyOf(candidate.key) : kNoKey;
      entries[i] = uint64_t{key} << 32 | ~candidate.expert;
      memory_.entries[place] = entries[i];
    }
    __syncwarp();

    uint32_t ranks[kEach] = {};
#pragma unroll
    for (uint32_t place = 0; place < kEach * kLanes; place += 2) {
      if (place >= k_ && place >= count_) {
        break;
      }
      const auto pair = reinterpret_cast<const ulonglong2&>(memory_.entries[place]);
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
        addIf(pair.x > entries[i], ranks[i], 1);
        addIf(pair.y > entries[i], ranks[i], 1);
      }
    }
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      if (ranks[i] < k_) {
        memory_.winners[ranks[i]] = own[i];
      }
    }
  }

  Memory& memory_;
  const uint32_t k_;
  uint32_t count_ = 0;
};

}  // namespace moe::cuda
