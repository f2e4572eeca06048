// The builds of kernel.cpp. Each trusts its launch, which launch.cpp has checked.
#pragma once

#include "moe/status.h"
#include "task.h"

namespace moe::cpu {

namespace avx512 {
Status run(const Launch& launch);
}
namespace avx2 {
Status run(const Launch& launch);
}
namespace neon {
Status run(const Launch& launch);
}

}  // namespace moe::cpu
