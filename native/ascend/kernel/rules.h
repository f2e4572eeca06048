// What follows from a descriptor.
#pragma once

#include "vectors.h"

namespace moe::ascend {

struct Rules {
  __aicore__ inline explicit Rules(const Descriptor& d)
      : grouped(d.groups > 1),
        rates_by_two(grouped && d.group_score == GroupScore::kTop2Sum),
        ranks_logits(d.has_bias == 0 && !rates_by_two),
        softmax(d.score == Score::kSoftmax),
        sum_cancels(softmax && ranks_logits && d.renormalize != Renormalize::kNo &&
                    d.epsilon == 0.0F),
        needs_row_sum(softmax && (!sum_cancels || d.wants_scores != 0)),
        group_size(d.experts / d.groups),
        tile_groups(grouped ? d.tile_experts / group_size : 1),
        slice(d.variant),
        group_leaders(lesser(group_size, greater(d.k, rates_by_two ? 2 : 1))) {}

  bool grouped;
  bool rates_by_two;
  bool ranks_logits;
  bool softmax;
  bool sum_cancels;  // renormalising makes softmax's own sum needless for the weights
  bool needs_row_sum;

  // An ungrouped row counts as one group.
  int32_t group_size;
  int32_t tile_groups;
  int32_t slice;          // how many of a group's experts are sorted at once
  int32_t group_leaders;  // how many of a group's best can matter
};

}  // namespace moe::ascend
