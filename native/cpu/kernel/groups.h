// Rating groups of experts, and excluding those that are not kept.
#pragma once

#include "kernel/keys.h"
#include "kernel/ranking.h"
#include "simd/vectors.h"

namespace moe::cpu::MOE_ISA {

// The two largest keys that each lane has seen.
struct TopTwo {
  Floats first;
  Floats second;

  MOE_INLINE void add(Floats keys) {
    second = max(min(keys, first), second);
    first = max(keys, first);
  }

  MOE_INLINE void merge(const TopTwo& other) {
    second = max(other.second, second);
    add(other.first);
  }

  static MOE_INLINE TopTwo ofGroup(const float* keys, int size) {
    TopTwo top = {keepFirst(load<Floats>(keys), size, -kInfinity), splat(-kInfinity)};
    int at = kLanes;
    for (; at + kLanes <= size; at += kLanes) {
      top.add(load<Floats>(keys + at));
    }
    if (at < size) {
      top.add(keepFirst(load<Floats>(keys + at), size - at, -kInfinity));
    }
    return top;
  }
};

// Folds kLanes groups into one TopTwo whose lane i is all of group i. Each round halves both the
// vectors and the lanes that a group is spread over, so no lane idles.
template <int kStride = 1>
MOE_INLINE TopTwo foldGroups(const TopTwo* groups) {
  if constexpr (kStride == kLanes) {
    return *groups;
  } else {
    TopTwo even = foldGroups<2 * kStride>(groups);
    TopTwo odd = foldGroups<2 * kStride>(groups + kStride);
    exchange<kStride>(even.first, odd.first);
    exchange<kStride>(even.second, odd.second);
    even.merge(odd);
    return even;
  }
}

// Rates groups a vector at a time, whichever rows they come from, into one flat list.
class GroupRater {
 public:
  GroupRater(const Descriptor& d, float* ratings)
      : size_(d.experts / d.groups),
        adds_two_(d.group_score == GroupScore::kTop2Sum),
        ratings_(ratings) {}

  MOE_INLINE void addRow(const float* keys, int count) {
    for (int at = 0; at < count; at += size_) {
      waiting_[count_++] = TopTwo::ofGroup(keys + at, size_);
      if (count_ == kLanes) {
        flush();
      }
    }
  }

  MOE_INLINE void finish() {
    if (count_ > 0) {
      std::fill(waiting_ + count_, waiting_ + kLanes, TopTwo{});
      flush();
    }
  }

 private:
  MOE_INLINE void flush() {
    const TopTwo top = foldGroups(waiting_);
    store(ratings_, adds_two_ ? top.first + top.second : top.first);
    ratings_ += kLanes;
    count_ = 0;
  }

  TopTwo waiting_[kLanes];
  int count_ = 0;
  int size_;
  bool adds_two_;
  float* ratings_;
};

// Writes all the groups, best first.
MOE_INLINE void orderGroups(const float* ratings, int groups, int64_t* sort_keys, int32_t* order) {
  if (groups <= kMaxCounted) {
    FewKeys few;
    few.rank(ratings, groups, static_cast<int>(roundUp(groups, FewKeys::kStep)));
    for (int group = 0; group < groups; ++group) {
      order[few.rankOf(group)] = group;
    }
    return;
  }
  for (int group = 0; group < groups; ++group) {
    sort_keys[group] = sortKey(ratings[group], group);
  }
  orderBySorting(sort_keys, groups, groups, order);
}

MOE_INLINE void excludeGroup(float* keys, int size) {
  if (size < kLanes) {
    storeFirst(keys, splat(kExcluded), size);
    return;
  }
  for (int at = 0; at < size - kLanes; at += kLanes) {
    store(keys + at, splat(kExcluded));
  }
  store(keys + size - kLanes, splat(kExcluded));
}

}  // namespace moe::cpu::MOE_ISA
