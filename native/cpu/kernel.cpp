// The kernel's entry point. This file is compiled once for each instruction set.
#include "kernel.h"

#include "kernel/narrow_kernel.h"
#include "kernel/parts_kernel.h"
#include "kernel/row_kernel.h"
#include "kernel/tile_kernel.h"

namespace moe::cpu::MOE_ISA {
namespace {

// Kept out of line, so that a call pays for the stack frame of only the kernel that it runs.
template <class Kernel>
__attribute__((noinline)) void runTokens(const Launch& launch) {
  const Task& task = launch.task;
  Kernel(launch).run(task.first_token, int64_t{task.first_token} + task.tokens);
}

template <Score kScore, class Logit, int kRanks = 1>
void runNarrow(const Launch& launch) {
  if constexpr (kRanks < kMaxNarrowK) {
    if (launch.descriptor->k > kRanks) {
      runNarrow<kScore, Logit, 2 * kRanks>(launch);
      return;
    }
  }
  if (launch.descriptor->has_bias != 0) {
    runTokens<NarrowKernel<kScore, Logit, kRanks, true>>(launch);
  } else {
    runTokens<NarrowKernel<kScore, Logit, kRanks, false>>(launch);
  }
}

template <Score kScore, class Logit>
__attribute__((noinline)) void runParts(const Launch& launch) {
  const Task& task = launch.task;
  PartsKernel<kScore, Logit> kernel(launch);
  if (task.step == Step::kWholeRows) {
    kernel.runAllSteps(task.first_token, int64_t{task.first_token} + task.tokens);
  } else {
    const int part = task.shard % launch.descriptor->expert_shards;
    kernel.runStep(task.step, part, task.first_token, task.tokens);
  }
}

bool fillsATile(const Descriptor& d, int tokens) {
  constexpr int kMinRows = 4;  // Below this, the idle lanes cost more than a row at a time does.
  return std::min(tokens, d.tile_tokens) >= kMinRows && d.k <= kMaxFlooredK &&
         d.groups <= kMaxTileGroups;
}

template <Score kScore, class Logit>
bool suitsNarrow(const Descriptor& d, int tokens) {
  return Variant{d.variant} == Variant::kNarrow && tokens >= kLanes &&
         !(ShortStages<kScore, Logit>::beatNarrowKernel(d) && fillsATile(d, tokens));
}

template <Score kScore, class Logit>
void runVariant(const Launch& launch) {
  const Descriptor& d = *launch.descriptor;
  if (d.tile_experts < d.experts) {
    runParts<kScore, Logit>(launch);
  } else if (suitsNarrow<kScore, Logit>(d, launch.task.tokens)) {
    runNarrow<kScore, Logit>(launch);
  } else if (fillsATile(d, launch.task.tokens)) {
    runTokens<TileKernel<kScore, Logit>>(launch);
  } else {
    runTokens<RowKernel<kScore, Logit>>(launch);
  }
}

template <class Logit>
void runScore(const Launch& launch) {
  switch (launch.descriptor->score) {
    case Score::kSoftmax:
      return runVariant<Score::kSoftmax, Logit>(launch);
    case Score::kSigmoid:
      return runVariant<Score::kSigmoid, Logit>(launch);
    case Score::kSqrtSoftplus:
      return runVariant<Score::kSqrtSoftplus, Logit>(launch);
  }
}

bool isFinite(const float* values, int count) {
  Floats zero_or_nan = {};
  for (int at = 0; at < count; at += kLanes) {
    const Floats some = loadUpTo(reinterpret_cast<const Float32*>(values) + at, count - at);
    zero_or_nan = fma(some, Floats{}, zero_or_nan);
  }
  return sumOfLanes(zero_or_nan)[0] == 0;
}

}  // namespace

Status run(const Launch& launch) {
  const Descriptor& d = *launch.descriptor;
  if (d.has_bias != 0 && !isFinite(launch.tensors.bias, d.experts)) {
    return Status::kBiasNotFinite;
  }
  switch (d.logit_type) {
    case LogitType::kFloat32:
      runScore<Float32>(launch);
      break;
    case LogitType::kFloat16:
      runScore<Float16>(launch);
      break;
    case LogitType::kBfloat16:
      runScore<Bfloat16>(launch);
      break;
  }
  return Status::kOk;
}

}  // namespace moe::cpu::MOE_ISA
