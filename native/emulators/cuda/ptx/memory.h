// Memory that checks every access.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace stand_in {

// What fresh memory and fresh registers hold.
constexpr uint8_t kPoison = 0xCD;

// Separate allocations at made-up addresses, far enough apart that no overrun lands in the next.
class GlobalMemory {
 public:
  uint64_t allocate(size_t bytes);
  void free(uint64_t address);
  uint8_t* at(uint64_t address, size_t bytes);

  size_t allocations() const { return blocks_.size(); }

 private:
  std::map<uint64_t, std::vector<uint8_t>> blocks_;
};

enum class Access { kRead, kWrite, kAtomic };

// A block's shared memory. It refuses a read of what was never written, and a race: two threads
// using a byte, one of them writing, with no barrier between them.
class SharedMemory {
 public:
  SharedMemory(size_t bytes, int threads);

  uint8_t* at(uint64_t address, size_t bytes, int thread, Access access);

  void passBlockBarrier();
  void passWarpBarrier(int warp, uint32_t lanes);

 private:
  // The uses of one kind that a byte has had since the block's last barrier.
  struct Uses {
    uint64_t time = 0;  // of the latest
    int warp = 0;
    uint32_t lanes = 0;
    bool by_several_warps = false;
  };

  struct History {
    Uses reads;
    Uses writes;
    Uses atomics;
  };

  bool races(const Uses& uses, int thread) const;
  void record(Uses& uses, int thread) const;

  std::vector<uint8_t> bytes_;
  std::vector<History> histories_;

  // Each barrier moves the clock on.
  uint64_t now_ = 1;
  uint64_t block_barrier_time_ = 1;
  std::vector<uint64_t> meeting_times_;  // by thread, and lane of its warp: their last barrier
};

}  // namespace stand_in
