#include "ptx/launch.h"

#include "fault.h"
#include "ptx/warp.h"

namespace stand_in {
namespace {

// Each warp runs as far as it can, which is to its end or to the block's barrier.
void runBlock(std::vector<Warp>& warps, Block& block) {
  for (Warp& warp : warps) {
    warp.start(block);
  }
  while (true) {
    const Instruction* barrier = warps[0].run();
    for (size_t warp = 1; warp < warps.size(); ++warp) {
      require(warps[warp].run() == barrier, CUDA_ERROR_LAUNCH_FAILED,
              "divergent synchronisation: not every warp reaches the same block barrier");
    }
    if (barrier == nullptr) {
      return;
    }
    block.shared.passBlockBarrier();
  }
}

}  // namespace

std::vector<uint64_t> execute(const Launch& launch, GlobalMemory& memory) {
  const Kernel& kernel = *launch.kernel;
  std::vector<uint64_t> issued(kernel.code.size());
  std::vector<Warp> warps;
  for (int warp = 0; warp * kWarpLanes < launch.blockThreads(); ++warp) {
    warps.emplace_back(launch, warp);
  }
  const size_t shared_bytes = kernel.static_shared_bytes + launch.dynamic_shared_bytes;
  for (uint32_t z = 0; z < launch.grid[2]; ++z) {
    for (uint32_t y = 0; y < launch.grid[1]; ++y) {
      for (uint32_t x = 0; x < launch.grid[0]; ++x) {
        Block block{{x, y, z}, SharedMemory(shared_bytes, launch.blockThreads()), memory, issued};
        runBlock(warps, block);
      }
    }
  }
  return issued;
}

}  // namespace stand_in
