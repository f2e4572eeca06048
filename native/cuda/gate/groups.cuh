// The group rule, on keys that may be estimates.
#pragma once

#include "gate/estimate.cuh"
#include "gate/slot_layout.cuh"

namespace moe::cuda {

struct GroupVerdict {
  bool is_kept;  // this lane's group
  bool is_sure;  // false for the whole team if the estimates leave some group in doubt
};

// Where a group's exact rating lies.
struct RatingRange {
  float low;
  float high;
};

struct BestTwo {
  float best;
  float second = -INFINITY;

  MOE_DEVICE void add(float key) {
    second = fmaxf(second, fminf(best, key));
    best = fmaxf(best, key);
  }
};

// The best two keys of a lane lie in different quads or in different columns, so they are the best
// two of one kind of maxima. That takes fewer steps than looking at each key.
MOE_DEVICE BestTwo bestTwoOfLane(const SlotLayout& layout, const Slots& keys) {
  const Quad<float> columns = layout.columnMaxima(keys);
  BestTwo of_columns{columns.values[0]};
#pragma unroll
  for (int column = 1; column < kQuad; ++column) {
    of_columns.add(columns.values[column]);
  }
  const auto maximumOfQuad = [&](int first) {
    return fmaxf(fmaxf(keys[first], keys[first + 1]), fmaxf(keys[first + 2], keys[first + 3]));
  };
  BestTwo of_quads{maximumOfQuad(0)};
  layout.forEachQuad([&](int first) {
    if (first > 0) {
      of_quads.add(maximumOfQuad(first));
    }
  });
  return {of_columns.best, fmaxf(of_columns.second, of_quads.second)};
}

MOE_DEVICE RatingRange rateGroup(const Descriptor& plan, const SlotLayout& layout,
                                 const Slots& keys, bool are_estimated) {
  auto [best, second] = bestTwoOfLane(layout, keys);
#pragma unroll
  for (uint32_t distance = 1; distance < kLanes; distance *= 2) {
    if (distance < layout.lanesOfGroup()) {
      const float other_best = across(distance, best);
      if (ratesByTopTwo(plan)) {
        second = fmaxf(fmaxf(second, across(distance, second)), fminf(best, other_best));
      }
      best = fmaxf(best, other_best);
    }
  }
  float rating = plan.ranks_logits != 0 ? fminf(best, FLT_MAX) : best;
  float doubt = doubtOf(best);
  if (ratesByTopTwo(plan)) {
    rating = withoutNan(best + second);
    doubt += doubtOf(second);
  }
  return are_estimated ? RatingRange{rating - doubt, rating + doubt} : RatingRange{rating, rating};
}

// A group is kept if few enough others can beat it. An infinite doubt makes a range NaN, and the
// comparisons are so turned that this counts against keeping.
MOE_DEVICE GroupVerdict judgeGroups(const Descriptor& plan, const SlotLayout& layout,
                                    const Slots& keys, bool are_estimated) {
  const auto groups = static_cast<uint32_t>(plan.groups);
  if (groups == 1) {
    return {true, true};
  }
  const RatingRange own = rateGroup(plan, layout, keys, are_estimated);
  uint32_t rivals = 0;
#pragma unroll
  for (uint32_t group = 0; group < kLanes; ++group) {
    if (group < groups) {
      const float high = TokenTeam::from(group * layout.lanesOfGroup(), own.high);
      if (are_estimated) {
        addIf(!(high < own.low), rivals, 1);
      } else {
        addIf(high > own.low || (high == own.low && group < layout.group()), rivals, 1);
      }
    }
  }
  // An estimated range reaches its own low end, and so has counted itself.
  const uint32_t too_many = plan.groups_kept + (are_estimated ? 1 : 0);
  const bool is_kept = rivals < too_many && layout.group() < groups;
  const uint32_t kept_lanes = plan.groups_kept * layout.lanesOfGroup();
  return {is_kept, !are_estimated || TokenTeam::count(is_kept) == kept_lanes};
}

}  // namespace moe::cuda
