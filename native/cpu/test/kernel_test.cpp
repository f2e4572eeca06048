// Runs one build of the kernel on cases that Java planned and the reference answered, with every
// buffer of exactly its size, so that a sanitizer sees any stray access.
//
//     kernel_test avx512|avx2|neon CASES
//
// golden's KernelCasesTest writes CASES. The exit status is 77 if the build cannot run here.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "buffer.h"
#include "float_modes.h"
#include "launch.h"
#include "layout.h"

namespace {

using moe::Descriptor;
using moe::Status;
using namespace moe::cpu;

constexpr int kSkipped = 77;

#ifdef __x86_64__
constexpr uint64_t kHostileModes = 0xFFC0;  // round towards zero, flush denormals
#else
constexpr uint64_t kHostileModes = 0x1C00000;
#endif

struct Case {
  Buffer descriptor;
  Buffer logits;
  Buffer bias;
  Buffer ids;
  Buffer weights;
  Buffer scores;

  Case(std::istream& in, int skew)
      : descriptor(in, 0),
        logits(in, skew),
        bias(in, 0, kBiasSlack * sizeof(float)),
        ids(in, 0),
        weights(in, 0),
        scores(in, 0) {}
};

// Every task of the plan, in an order that respects its steps.
std::vector<Task> tasksOf(const Descriptor& d) {
  std::vector<Task> tasks;
  for (int band = 0; band < d.token_shards; ++band) {
    const int first_shard = band * d.expert_shards;
    const moe::Shard& shard = shardsOf(d)[first_shard];
    if (d.expert_shards == 1) {
      tasks.push_back({Step::kWholeRows, band, shard.token_start, shard.tokens});
      continue;
    }
    for (int done = 0; done < shard.tokens; done += d.wave_tokens) {
      const int tokens = std::min(d.wave_tokens, shard.tokens - done);
      for (const Step step : kStepsOfCutRows) {
        for (int part = 0; part < d.expert_shards; ++part) {
          tasks.push_back({step, first_shard + part, shard.token_start + done, tokens});
        }
      }
    }
  }
  return tasks;
}

// Returns what went wrong, or nothing.
std::string check(InstructionSet set, const Case& given, int skew, bool under_hostile_modes) {
  const auto& d = *reinterpret_cast<const Descriptor*>(given.descriptor.data());
  const Buffer ids(given.ids.bytes(), skew);
  const Buffer weights(given.weights.bytes(), skew);
  const Buffer scores(given.scores.bytes(), skew);
  const Buffer scratch(ScratchLayout(d).bytes);
  const Buffer exchange(d.tile_experts < d.experts ? ExchangeLayout(d).bytes : 0);
  const Tensors tensors = {given.logits.data(), reinterpret_cast<const float*>(given.bias.data()),
                           ids.data(), weights.data(), scores.data()};

  const uint64_t modes = under_hostile_modes ? kHostileModes : StandardFloatModes::kStandard;
  for (const Task& task : tasksOf(d)) {
    StandardFloatModes::write(modes);
    const Launch launch = {&d, task, tensors, scratch.block(), exchange.block()};
    const Status status = run(set, launch, given.descriptor.bytes());
    const uint64_t left = StandardFloatModes::read() & ~StandardFloatModes::kStickyFlags;
    StandardFloatModes::write(StandardFloatModes::kStandard);
    if (status != Status::kOk) {
      return describe(status);
    }
    if (left != modes) {
      return "the floating-point modes were not restored";
    }
  }
  if (!(ids == given.ids)) {
    return "the ids differ";
  }
  if (!(weights == given.weights)) {
    return "the weights differ";
  }
  return scores == given.scores ? "" : "the scores differ";
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> names = {"avx512", "avx2", "neon"};
  const auto name = argc == 3 ? std::find(names.begin(), names.end(), argv[1]) : names.end();
  if (name == names.end()) {
    std::cerr << "usage: kernel_test avx512|avx2|neon CASES\n";
    return 2;
  }
  const auto set = static_cast<InstructionSet>(name - names.begin());
  if (!isSupported(set)) {
    return kSkipped;
  }
  std::ifstream in(argv[2], std::ios::binary);
  int count = 0;
  int failed = 0;
  for (; in.peek() != EOF; ++count) {
    const int skew = count % 7;
    const std::string problem = check(set, Case(in, skew), skew, count % 2 == 1);
    if (!problem.empty()) {
      std::cout << "case " << count << ": " << problem << '\n';
      ++failed;
    }
  }
  std::cout << *name << ": " << count - failed << " passed, " << failed << " failed\n";
  return count > 0 && failed == 0 ? 0 : 1;
}
