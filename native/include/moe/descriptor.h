// The block that Java hands to every kernel. docs/descriptor.md describes it, and
// io.moegating.tiling.internal.Descriptor writes it.
#pragma once

#include <cstdint>

namespace moe {

constexpr uint32_t kDescriptorMagic = 0x47454F4D;  // "MOEG" in little-endian bytes
constexpr uint32_t kDescriptorVersion = 1;
constexpr int32_t kDescriptorAlignment = 64;
constexpr int32_t kMaxExperts = 65536;
constexpr int32_t kMaxRegions = 32;

enum class LogitType : int32_t { kFloat32, kFloat16, kBfloat16 };
enum class Score : int32_t { kSoftmax, kSigmoid, kSqrtSoftplus };
enum class GroupScore : int32_t { kMax, kTop2Sum };
enum class Renormalize : int32_t { kNo, kAddEpsilon, kMaxEpsilon };
enum class Strategy : int32_t { kTokens, kExperts, kHybrid, kHierarchical };

// One core's rectangle of the logits.
struct Shard {
  int32_t token_start;
  int32_t tokens;
  int32_t expert_start;
  int32_t experts;
};

// Followed in memory by token_shards x expert_shards shards, the expert shard varying fastest.
struct Descriptor {
  uint32_t magic;
  uint32_t version;
  int32_t bytes;  // shards included

  // What to compute.
  int32_t tokens;
  int64_t row_stride;  // in logits
  int32_t experts;
  int32_t k;
  LogitType logit_type;
  Score score;
  int32_t has_bias;
  int32_t wants_scores;
  int32_t groups;  // 1 when the group rule is not at work
  int32_t groups_kept;
  GroupScore group_score;
  Renormalize renormalize;
  float epsilon;
  float scale;

  // How it is cut.
  Strategy strategy;
  int32_t token_shards;
  int32_t expert_shards;
  int32_t tile_tokens;
  int32_t tile_experts;
  int32_t wave_tokens;  // tokens of a shard whose partial choices are held at once
  int32_t buffers;      // 2 when tiles are double-buffered
  int32_t scratch_bytes;

  // How it is launched. The meaning of a variant and of each region belongs to the kernel.
  int32_t variant;
  int32_t block_threads;
  int32_t blocks_per_shard;
  int32_t regions;
  int32_t reserved[2];
  int32_t region_end[kMaxRegions];  // region i is scratch from region_end[i - 1], or 0, to here
};

static_assert(sizeof(Descriptor) == 256 && sizeof(Shard) == 16);

}  // namespace moe
