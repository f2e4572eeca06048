// Rows that fit the Unified Buffer: several to a tile, read once.
#pragma once

#include "stages.h"

namespace moe::ascend {

class WholeRows {
 public:
  __aicore__ inline explicit WholeRows(Stages& stages) : s_(stages), d_(stages.d) {}

  __aicore__ inline void route(int32_t first_token, int32_t end_token) {
    Piece tile = tileAt(first_token, end_token);
    s_.transfers.requestLogits(tile);
    if (d_.has_bias != 0) {
      bias_ = s_.transfers.acquireBias(0, d_.experts);
    }
    while (tile.rows.count > 0) {
      s_.transfers.receiveLogits(tile.rows);
      const Piece next = tileAt(tile.first_token + tile.rows.count, end_token);
      if (next.rows.count > 0) {
        s_.transfers.requestLogits(next);
      }
      routeTile(tile);
      tile = next;
    }
    if (d_.has_bias != 0) {
      s_.transfers.releaseBias(bias_);
    }
  }

 private:
  __aicore__ inline Piece tileAt(int32_t token, int32_t end_token) const {
    return {token, 0, sortableRows(lesser(d_.tile_tokens, end_token - token), d_.experts)};
  }

  __aicore__ inline void routeTile(const Piece& tile) {
    const int32_t rows = tile.rows.count;
    const Floats keys = makeKeys(tile);
    if (d_.wants_scores != 0) {
      s_.sendScores(tile);
    }
    Turns buffers = s_.recordBuffers();
    const Lists lists = s_.sortGroups(buffers, keys, tile);
    if (s_.rules.grouped) {
      mergeKeptGroups(buffers.spare, lists, rows);
      buffers.swap();
    }
    const Floats tags = s_.scratch.id_queue.AllocTensor<float>();
    s_.extract(tags, buffers.current, 1, rows);
    gather(s_.keys, s_.logits, tags.ReinterpretCast<int32_t>(), 0, s_.resultRows(rows).size());
    s_.sendIds(tags, tile.first_token, rows);
    s_.sendWeights(tile.first_token, rows);
  }

  // Also leaves softmax's maxima and sums with the scorer, where they will be needed.
  __aicore__ inline Floats makeKeys(const Piece& tile) {
    const Rows& rows = tile.rows;
    if (s_.rules.needs_row_sum) {
      s_.scorer.setMaxima(Reduction<Total::kMaximum>::of(s_.scratch, s_.logits, rows), rows.count);
      s_.scorer.softmaxTerms(s_.keys, s_.logits, rows);
      s_.scorer.setDivisors(Reduction<Total::kSum>::of(s_.scratch, s_.keys, rows), rows.count);
    }
    if (s_.rules.ranks_logits) {
      return s_.logits;
    }
    if (s_.rules.softmax) {
      s_.scorer.divideRows(s_.keys, rows);
    } else {
      s_.scorer.score(s_.keys, s_.logits, rows);
    }
    if (d_.has_bias != 0) {
      addToEach(s_.keys, s_.keys, bias_, rows);
    }
    return s_.keys;
  }

  // A row's winners go where the list of its first group is in the other buffer.
  __aicore__ inline void mergeKeptGroups(const Floats& to, const Lists& lists, int32_t rows) {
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

  Stages& s_;
  const Descriptor& d_;
  Floats bias_;
};

}  // namespace moe::ascend
