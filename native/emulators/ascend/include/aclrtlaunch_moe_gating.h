// In place of the header that the toolkit generates from the kernel's signature. Like that one, it
// leaves declaring MoeGatingPlan to whoever includes it.
#pragma once

#include "acl/acl.h"

extern "C" uint32_t aclrtlaunch_moe_gating(uint32_t blocks, aclrtStream stream, void* logits,
                                           void* bias, void* ids, void* weights, void* scores,
                                           MoeGatingPlan* plan);
