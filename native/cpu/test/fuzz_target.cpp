// Runs whatever the check accepts on the kernel, with every buffer of exactly the size that the
// descriptor implies. The sanitizers are the judge.
#include <cstring>
#include <random>

#include "buffer.h"
#include "fuzz_input.h"
#include "launch.h"
#include "layout.h"

namespace {

using moe::Descriptor;
using moe::Status;
using namespace moe::cpu;

// Anything larger is checked, and not run.
constexpr int64_t kMostLogits = 1 << 17;
constexpr int64_t kMostBlockBytes = 1 << 23;

// Leaves out only the sizes of the blocks, which cannot be worked out from a bad descriptor.
bool isAccepted(const Buffer& descriptor, const Task& task) {
  if (moe::checkDescriptor(descriptor.data(), descriptor.bytes()) != Status::kOk) {
    return false;
  }
  const auto& d = *reinterpret_cast<const Descriptor*>(descriptor.data());
  float unread = 0;
  const Tensors tensors = {&unread, d.has_bias != 0 ? &unread : nullptr, &unread, &unread,
                           d.wants_scores != 0 ? &unread : nullptr};
  const Block endless = {nullptr, INT64_MAX};
  return checkLaunch({&d, task, tensors, endless, endless}, descriptor.bytes()) == Status::kOk;
}

// By the seed: any bits at all, values of an ordinary size, or a few values and so many ties.
void fill(const Buffer& buffer, uint32_t seed) {
  constexpr uint8_t kMasks[] = {0xFF, 0xBF, 0x40, 0x00};
  std::minstd_rand random(seed);
  for (int64_t at = 0; at < buffer.bytes(); ++at) {
    buffer.data()[at] = static_cast<char>(random() & kMasks[seed % 4]);
  }
}

// A step reads what the steps before it reported. Keeping that order is the caller's part, which no
// check can see.
void runAfterEarlierSteps(InstructionSet set, const Launch& launch, int64_t capacity) {
  const int parts = launch.descriptor->expert_shards;
  const int first_shard = launch.task.shard / parts * parts;
  for (const Step step : kStepsOfCutRows) {
    for (int part = 0; step < launch.task.step && part < parts; ++part) {
      Launch earlier = launch;
      earlier.task.step = step;
      earlier.task.shard = first_shard + part;
      run(set, earlier, capacity);
    }
  }
  run(set, launch, capacity);
}

void runIfSmall(const Buffer& descriptor, const Choices& choices) {
  const auto& d = *reinterpret_cast<const Descriptor*>(descriptor.data());
  const int64_t span = d.row_stride * (d.tokens - 1) + d.experts;
  const int64_t scratch_bytes = ScratchLayout(d).bytes + choices.spare_scratch;
  const int64_t reports = d.tile_experts < d.experts ? ExchangeLayout(d).bytes : 0;
  const int64_t exchange_bytes = reports + choices.spare_exchange;
  if (span > kMostLogits || std::min(scratch_bytes, exchange_bytes) < 0 ||
      std::max(scratch_bytes, exchange_bytes) > kMostBlockBytes) {
    return;
  }
  const auto skew = static_cast<int>(choices.skew % 8);
  const Buffer logits(span * (d.logit_type == moe::LogitType::kFloat32 ? 4 : 2), skew);
  const Buffer bias(d.has_bias * (d.experts + kBiasSlack) * 4);
  const Buffer ids(d.tokens * d.k * 4, skew);
  const Buffer weights(ids.bytes(), skew);
  const Buffer scores(d.wants_scores * d.tokens * d.experts * 4, skew);
  const Buffer scratch(scratch_bytes);
  const Buffer exchange(exchange_bytes);
  fill(logits, choices.values);
  fill(bias, choices.values / 4);
  const Tensors tensors = {logits.data(), reinterpret_cast<const float*>(bias.data()), ids.data(),
                           weights.data(), scores.data()};
  for (const auto set : {InstructionSet::kAvx512, InstructionSet::kAvx2, InstructionSet::kNeon}) {
    runAfterEarlierSteps(set, {&d, choices.task, tensors, scratch.block(), exchange.block()},
                         descriptor.bytes());
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* input, size_t size) {
  if (size <= sizeof(Choices)) {
    return 0;
  }
  Choices choices = {};
  std::memcpy(&choices, input, sizeof choices);
  const Buffer descriptor(static_cast<int64_t>(size - sizeof choices));
  std::memcpy(descriptor.data(), input + sizeof choices, descriptor.bytes());
  if (isAccepted(descriptor, choices.task)) {
    runIfSmall(descriptor, choices);
  }
  return 0;
}
