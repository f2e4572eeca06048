// The part of Ascend C that our kernel uses, as strict as Huawei documents it for the 910B and A3.
// A type that a call does not support there, or that the emulator does not model, fails to compile.
#pragma once

// check-source gives these a meaning. The names are Huawei's.
// NOLINTBEGIN(bugprone-reserved-identifier)
#ifndef __aicore__
#define __aicore__
#define __gm__
#endif
#define __global__
// NOLINTEND(bugprone-reserved-identifier)
#define GM_ADDR __gm__ uint8_t*

#define KERNEL_TASK_TYPE_DEFAULT(type) ::emulated::declare(::emulated::type)

#include "emulated/arithmetic.h"
#include "emulated/copies.h"
#include "emulated/pipes.h"
#include "emulated/sorts.h"

namespace emulated {

enum KernelType { KERNEL_TYPE_AIV_ONLY };

inline void declare(KernelType /*type*/) { Core::current().declareVectorOnly(); }

}  // namespace emulated

namespace AscendC {

inline int64_t GetBlockIdx() { return emulated::Core::current().block(); }

}  // namespace AscendC
