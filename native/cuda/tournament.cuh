// Choosing a team's k best keys, in a time that does not depend on them.
//
// Each lane sorts its own keys once. A round then takes the largest head of the team, and only the
// winner moves on to its next key. Sorting bare keys costs a third of sorting them with their
// slots, so the slots are looked up afterwards, for all ranks at once.
#pragma once

#include "row.cuh"
#include "sorting_network.cuh"
#include "team.cuh"

namespace moe::cuda {

// A key's place: a lane of the team, and a slot of that lane.
struct Seat {
  uint32_t lane;
  uint32_t slot;
};

template <int kLanes, int kSlots>
class Tournament {
 public:
  // One warp's shared memory. The lane varies fastest, so that lanes use different banks.
  struct Memory {
    Quad<Key> unsorted[kSlots / kQuad][kWarpLanes];
    Key sorted[kSlots + 1][kWarpLanes];  // ends with kNoKey
    uint32_t winners[kWarpLanes];        // by team and rank: a byte offset into `sorted`
  };

  // CudaVariant.java reserves this much.
  static_assert(sizeof(Memory) == (2 * kSlots + 2) * kWarpLanes * sizeof(Key));

  MOE_DEVICE Tournament(Memory& memory, Key (&keys)[kSlots]) : memory_(memory) {
    const uint32_t lane = laneInWarp();
#pragma unroll
    for (int slot = 0; slot < kSlots; slot += kQuad) {
      memory.unsorted[slot / kQuad][lane] = {keys[slot], keys[slot + 1], keys[slot + 2],
                                             keys[slot + 3]};
    }
    sortDescending(keys);
#pragma unroll
    for (int depth = 0; depth <= kSlots; ++depth) {
      memory.sorted[depth][lane] = depth < kSlots ? keys[depth] : kNoKey;
    }
    top_ = {keys[0], keys[1]};
  }

  MOE_DEVICE TopTwo topOfLane() const { return top_; }

  MOE_DEVICE void withdraw() { head_ += kSlots * kDepthBytes; }

  // Of equal keys the lower lane wins, which has the lower experts. Rounds are played in pairs,
  // which halves the cost of the loop; a spare round does no harm.
  MOE_DEVICE void play(int rounds) {
    uint32_t* winners = memory_.winners + Team<kLanes>::firstLane();
    const uint32_t lanes_so_far = Team<kLanes>::lanesSoFar();
    int round = 0;
#pragma unroll 1
    do {
#pragma unroll
      for (int half = 0; half < 2; ++half, ++round) {
        const Key key = sortedAt(head_);
        const uint32_t leaders = __ballot_sync(kWholeWarp, key == Team<kLanes>::largest(key));
        if ((leaders & lanes_so_far) == 1U << laneInWarp()) {
          winners[round] = head_;
          head_ += kDepthBytes;
        }
      }
    } while (round < rounds);
    __syncwarp();
  }

  MOE_DEVICE Seat winnerOf(uint32_t round) const {
    uint32_t place = memory_.winners[Team<kLanes>::firstLane() + round];
    const uint32_t lane = place % kDepthBytes / sizeof(Key);
    const Key key = sortedAt(place);
    uint32_t slots = 0;
#pragma unroll
    for (int first = 0; first < kSlots; first += kQuad) {
      const Quad<Key> quad = memory_.unsorted[first / kQuad][lane];
#pragma unroll
      for (int i = 0; i < kQuad; ++i) {
        slots |= quad.values[i] == key ? 1U << (first + i) : 0;
      }
    }
    // Equal keys that the lane gave up earlier took the lower slots.
#pragma unroll 1
    for (; place >= kDepthBytes && sortedAt(place - kDepthBytes) == key; place -= kDepthBytes) {
      slots &= slots - 1;
    }
    return {lane % kLanes, static_cast<uint32_t>(__ffs(static_cast<int>(slots)) - 1)};
  }

 private:
  static constexpr uint32_t kDepthBytes = kWarpLanes * sizeof(Key);

  MOE_DEVICE Key sortedAt(uint32_t offset) const {
    return *reinterpret_cast<const Key*>(reinterpret_cast<const char*>(memory_.sorted) + offset);
  }

  Memory& memory_;
  TopTwo top_;
  uint32_t head_ = laneInWarp() * sizeof(Key);  // the offset of the lane's best key still in play
};

}  // namespace moe::cuda
