// In place of the launcher that the toolkit generates. It also holds every core to the plan's count
// of the Unified Buffer.
#include "kernel/arguments.h"
#include "kernel_operator.h"

// It needs MoeGatingPlan.
#include "aclrtlaunch_moe_gating.h"

extern "C" void moe_gating(GM_ADDR logits, GM_ADDR bias, GM_ADDR ids, GM_ADDR weights,
                           GM_ADDR scores, MoeGatingPlan plan);

uint32_t aclrtlaunch_moe_gating(uint32_t blocks, aclrtStream stream, void* logits, void* bias,
                                void* ids, void* weights, void* scores, MoeGatingPlan* plan) {
  return emulated::launch(blocks, stream, [=, copy = *plan] {
    const auto global = [](void* address) { return static_cast<GM_ADDR>(address); };
    moe_gating(global(logits), global(bias), global(ids), global(weights), global(scores), copy);

    moe::Descriptor d{};
    std::memcpy(&d, copy.descriptor, sizeof d);
    if (emulated::Core::current().usedBytes() > d.scratch_bytes) {
      throw emulated::Fault("the kernel takes more of the Unified Buffer than the planner counted");
    }
  });
}
