// What Java asks of the CPU kernel in one native call.
#pragma once

#include <cstdint>

#include "moe/descriptor.h"

namespace moe::cpu {

// When a row is cut between cores, each step must end on every part before the next begins.
enum class Step : int32_t {
  kWholeRows,  // everything, for a shard that holds whole rows
  kMaximum,    // softmax only
  kSum,        // softmax only
  kRate,       // groups only
  kChoose,
  kMerge,
};

constexpr Step kStepsOfCutRows[] = {Step::kMaximum, Step::kSum, Step::kRate, Step::kChoose,
                                    Step::kMerge};

constexpr int kBiasSlack = 16;

struct Task {
  Step step;
  int32_t shard;
  int32_t first_token;
  int32_t tokens;
};

// The caller's memory, from token 0, with any alignment. The bias is a copy with kBiasSlack
// readable floats after it.
struct Tensors {
  const void* logits;
  const float* bias;
  void* ids;
  void* weights;
  void* scores;
};

// 64-byte-aligned working memory.
struct Block {
  void* start;
  int64_t bytes;
};

struct Launch {
  const Descriptor* descriptor;
  Task task;
  Tensors tensors;
  Block scratch;   // this thread's alone
  Block exchange;  // shared by the parts of the task's rows
};

}  // namespace moe::cpu
