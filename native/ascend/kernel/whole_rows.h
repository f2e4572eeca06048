// Any rules, on rows that fit the Unified Buffer.
#pragma once

#include "stages.h"

namespace moe::ascend {

class WholeRows {
 public:
  static constexpr bool kTakesBias = true;

  MOE_INLINE explicit WholeRows(Launch& launch) : s_(launch), d_(launch.d) {}

  MOE_INLINE void route(const Tile& tile, const Bytes& raw, const Floats& bias) {
    const int32_t rows = tile.rows.count;
    const Floats keys = makeKeys(s_.transfers.cleaned(raw, tile.rows), bias, tile.rows);
    if (d_.wants_scores != 0) {
      s_.sendScores(tile);
    }
    Turns buffers = recordBuffers(s_.scratch);
    const Lists lists = s_.sortGroups(buffers, keys, tile);
    if (s_.rules.grouped) {
      mergeKeptGroups(buffers.spare, lists, rows);
      buffers.swap();
    }
    const Floats tags = s_.results.newTags();
    s_.extract(tags, buffers.current, 1, rows);
    gather(s_.keys, s_.logits, tags.ReinterpretCast<int32_t>(), 0, s_.results.shape(rows).size());
    s_.results.sendIds(tags, tile.first_token, rows);
    s_.sendWeights(tile.first_token, rows);
  }

 private:
  // Also leaves softmax's maxima and sums with the scorer, where they will be needed.
  MOE_INLINE Floats makeKeys(const Floats& logits, const Floats& bias, const Rows& rows) {
    if (s_.rules.needs_row_sum) {
      s_.scorer.findMaximaAndSums(s_.keys, logits, rows);
    }
    if (s_.rules.ranks_logits) {
      return logits;
    }
    if (s_.rules.softmax) {
      s_.scorer.divideRows(s_.keys, rows);
    } else {
      s_.scorer.score(d_.score, s_.keys, logits, rows);
    }
    if (d_.has_bias != 0) {
      addToEach(s_.keys, s_.keys, bias, rows);
    }
    return s_.keys;
  }

  // A row's winners go where the list of its first group is in the other buffer.
  MOE_INLINE void mergeKeptGroups(const Floats& to, const Lists& lists, int32_t rows) {
    s_.groups.rate(lists, rows, 0, d_.groups);
    const Lists ranked = s_.groups.rank(d_.groups_kept);
    awaitVectors();
    Leaders leaders(s_.scratch, kLeaders, kSpareLeaders, d_.k);
    for (int32_t row = 0; row < rows; ++row) {
      s_.groups.addKept(leaders, lists, row, Standing::at(ranked[row], d_.groups_kept - 1));
      leaders.finishInto(to[row * d_.groups * lists.pitch * kRecord]);
    }
    barrier();
  }

  Stages s_;
  const Descriptor& d_;
};

}  // namespace moe::ascend
