#include "ptx/memory.h"

#include <sstream>

#include "fault.h"
#include "ptx/program.h"

namespace stand_in {
namespace {

constexpr uint64_t kAllocationGap = uint64_t{1} << 32;

}  // namespace

uint64_t GlobalMemory::allocate(size_t bytes) {
  // One sequence for all devices, and no address twice, so that a foreign or stale one is caught.
  static uint64_t next = kAllocationGap;
  const uint64_t address = next;
  blocks_[address].assign(bytes, kPoison);
  next += (bytes / kAllocationGap + 2) * kAllocationGap;
  return address;
}

void GlobalMemory::free(uint64_t address) {
  require(blocks_.erase(address) == 1, CUDA_ERROR_INVALID_VALUE,
          "the address is not an allocation of the current context");
}

uint8_t* GlobalMemory::at(uint64_t address, size_t bytes) {
  auto block = blocks_.upper_bound(address);
  if (block != blocks_.begin()) {
    --block;
    const uint64_t offset = address - block->first;
    if (offset <= block->second.size() && bytes <= block->second.size() - offset) {
      return block->second.data() + offset;
    }
  }
  std::ostringstream rule;
  rule << bytes << " bytes at 0x" << std::hex << address << " are outside this context's memory";
  throw Fault(CUDA_ERROR_ILLEGAL_ADDRESS, rule.str());
}

SharedMemory::SharedMemory(size_t bytes, int threads)
    : bytes_(bytes, kPoison), histories_(bytes), meeting_times_(threads * kWarpLanes) {}

uint8_t* SharedMemory::at(uint64_t address, size_t bytes, int thread, Access access) {
  require(address + bytes <= bytes_.size(), CUDA_ERROR_ILLEGAL_ADDRESS,
          "the address is outside the block's shared memory");
  for (size_t byte = address; byte < address + bytes; ++byte) {
    History& history = histories_[byte];
    require(access == Access::kWrite || history.writes.time != 0, CUDA_ERROR_LAUNCH_FAILED,
            "shared memory is read before it was written");
    const bool is_race = races(history.writes, thread) ||
                         (access != Access::kRead && races(history.reads, thread)) ||
                         (access != Access::kAtomic && races(history.atomics, thread));
    require(!is_race, CUDA_ERROR_LAUNCH_FAILED, "two threads race on shared memory");
    if (access == Access::kWrite) {
      history = {};  // Whatever is ordered after this write is also after all that came before.
      record(history.writes, thread);
    } else {
      record(access == Access::kRead ? history.reads : history.atomics, thread);
    }
  }
  return &bytes_[address];
}

bool SharedMemory::races(const Uses& uses, int thread) const {
  if (uses.time < block_barrier_time_) {
    return false;
  }
  bool is_race = uses.by_several_warps || uses.warp != thread / kWarpLanes;
  forEachLane(uses.lanes & ~(1U << thread % kWarpLanes), [&](int lane) {
    is_race = is_race || meeting_times_[thread * kWarpLanes + lane] <= uses.time;
  });
  return is_race;
}

void SharedMemory::record(Uses& uses, int thread) const {
  const int warp = thread / kWarpLanes;
  if (uses.time < block_barrier_time_) {
    uses = {0, warp};
  }
  // Lanes that have met this thread since their use are ordered before it, and can be forgotten.
  if (uses.time != now_) {
    forEachLane(uses.lanes, [&](int lane) {
      if (meeting_times_[thread * kWarpLanes + lane] > uses.time) {
        uses.lanes &= ~(1U << lane);
      }
    });
  }
  uses.time = now_;
  uses.lanes |= 1U << thread % kWarpLanes;
  uses.by_several_warps = uses.by_several_warps || uses.warp != warp;
}

void SharedMemory::passBlockBarrier() { block_barrier_time_ = ++now_; }

void SharedMemory::passWarpBarrier(int warp, uint32_t lanes) {
  ++now_;
  forEachLane(lanes, [&](int lane) {
    const int thread = warp * kWarpLanes + lane;
    forEachLane(lanes, [&](int other) { meeting_times_[thread * kWarpLanes + other] = now_; });
  });
}

}  // namespace stand_in
