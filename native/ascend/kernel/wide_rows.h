// Rows too wide for the Unified Buffer: one at a time, in a few passes over tiles of experts. Only
// the leaders so far are carried from tile to tile.
#pragma once

#include "stages.h"

namespace moe::ascend {

class WideRows {
 public:
  MOE_INLINE explicit WideRows(Launch& launch)
      : s_(launch),
        d_(launch.d),
        rules_(s_.rules),
        stretch_(launch.scratch.size(kLogits) / kFloatBytes) {}

  MOE_INLINE void route(int32_t first_token, int32_t end_token) {
    for (token_ = first_token; token_ < end_token; ++token_) {
      if (rules_.needs_row_sum) {
        findMaximumAndSum();
      }
      const List winners = rules_.grouped ? chooseFromKeptGroups() : sortGroupsFrom(0)[0];
      const Floats tags = s_.results.newTags();
      s_.extract(tags, winners.records, 1, 1);
      if (rules_.ranks_logits) {
        s_.extract(s_.keys, winners.records, 0, 1);
      }
      if (!rules_.ranks_logits || d_.wants_scores != 0) {
        readAgain(winners);
      }
      s_.results.sendIds(tags, token_, 1);
      s_.sendWeights(token_, 1);
    }
  }

 private:
  // Brings up to `most` experts, but none from `end`, into the logits' region.
  MOE_INLINE Tile load(int32_t first, int32_t most, int32_t end) {
    const Tile tile{token_, first, sortableRows(1, lesser(most, end - first))};
    s_.transfers.requestLogits(tile);
    Bytes raw = s_.transfers.acquireLogits();
    s_.transfers.cleaned(raw, tile.rows);
    s_.transfers.releaseLogits(raw);
    return tile;
  }

  MOE_INLINE void findMaximumAndSum() {
    const Reduction<Total::kMaximum> maximum(s_.scratch, 1, d_.experts);
    for (int32_t first = 0; first < d_.experts; first += stretch_) {
      maximum.take(s_.logits, load(first, stretch_, d_.experts).rows, first);
    }
    s_.scorer.setMaxima(maximum.finish(), 1);

    const Reduction<Total::kSum> sum(s_.scratch, 1, d_.experts);
    for (int32_t first = 0; first < d_.experts; first += stretch_) {
      const Rows rows = load(first, stretch_, d_.experts).rows;
      s_.scorer.softmaxTerms(s_.keys, s_.logits, rows);
      sum.take(s_.keys, rows, first);
    }
    s_.scorer.setDivisors(sum.finish(), 1);
  }

  MOE_INLINE Lists sortTile(const Tile& tile) {
    Turns buffers = recordBuffers(s_.scratch);
    if (rules_.ranks_logits) {
      return s_.sortGroups(buffers, s_.logits, tile);
    }
    s_.scorer.score(d_.score, s_.keys, s_.logits, tile.rows);
    if (d_.has_bias != 0) {
      Floats bias = s_.transfers.acquireBias(tile.first_expert, tile.rows.width);
      add(s_.keys, s_.keys, bias, tile.rows.width);
      s_.transfers.releaseBias(bias);
    }
    return s_.sortGroups(buffers, s_.keys, tile);
  }

  // The lists of one tile's groups. A group that is wider than a slice is merged slice by slice.
  MOE_INLINE Lists sortGroupsFrom(int32_t group) {
    const int32_t start = group * rules_.group_size;
    if (rules_.slice == rules_.group_size) {
      return sortTile(load(start, d_.tile_experts, d_.experts));
    }
    const int32_t end = start + rules_.group_size;
    Leaders leaders(s_.scratch, kSliceLeaders, kSpareSliceLeaders, rules_.group_leaders);
    for (int32_t first = start; first < end; first += rules_.slice) {
      leaders.add(sortTile(load(first, rules_.slice, end))[0]);
      leaders.settle();
    }
    const List list = leaders.settle();
    return {list.records, list.length, 0};
  }

  MOE_INLINE Lists rateGroupsFrom(int32_t group) {
    const Lists lists = sortGroupsFrom(group);
    s_.groups.rate(lists, 1, group, lesser(rules_.tile_groups, d_.groups - group));
    return lists;
  }

  // Each pass finds as many more of the kept groups as the leaders can hold; nearly always, all.
  MOE_INLINE Standing findLastKeptGroup() {
    const int32_t per_pass = s_.scratch.size(kLeaders) / kRecordBytes / 2;
    Standing last{-minusInfinity(), -1};
    for (int32_t found = 0; found < d_.groups_kept; found += per_pass) {
      last = findNextGroups(last, lesser(per_pass, d_.groups_kept - found));
    }
    return last;
  }

  // The standing of the group that is `count` places below `last`.
  MOE_INLINE Standing findNextGroups(const Standing& last, int32_t count) {
    Leaders leaders(s_.scratch, kLeaders, kSpareLeaders, count);
    for (int32_t group = 0; group < d_.groups; group += rules_.tile_groups) {
      rateGroupsFrom(group);
      const List ranked = s_.groups.rank(rules_.tile_groups)[0];
      awaitVectors();
      int32_t found = 0;
      while (found < ranked.length && Standing::at(ranked, found).reaches(last)) {
        ++found;
      }
      if (found < ranked.length) {
        leaders.add(ranked.from(found));
        leaders.settle();
      }
    }
    awaitVectors();
    return Standing::at(leaders.settle(), count - 1);
  }

  MOE_INLINE List chooseFromKeptGroups() {
    const Standing last = findLastKeptGroup();
    Leaders leaders(s_.scratch, kLeaders, kSpareLeaders, d_.k);
    for (int32_t group = 0; group < d_.groups; group += rules_.tile_groups) {
      const Lists lists = rateGroupsFrom(group);
      awaitVectors();
      s_.groups.addKept(leaders, lists, 0, last);
      leaders.settle();
    }
    return leaders.settle();
  }

  // The last pass sends the scores, and puts the winners' logits in the keys' region.
  MOE_INLINE void readAgain(const List& winners) {
    for (int32_t first = 0; first < d_.experts; first += stretch_) {
      const Tile tile = load(first, stretch_, d_.experts);
      if (!rules_.ranks_logits) {
        copyLogitsOf(winners, tile);
      }
      if (d_.wants_scores != 0) {
        s_.sendScores(tile);
      }
    }
  }

  MOE_INLINE void copyLogitsOf(const List& winners, const Tile& tile) {
    awaitVectors();
    for (int32_t rank = 0; rank < d_.k; ++rank) {
      const int32_t column = winners.tag(rank) / kFloatBytes - tile.first_expert;
      if (column >= 0 && column < tile.rows.width) {
        s_.keys.SetValue(rank, s_.logits.GetValue(column));
      }
    }
    awaitScalars();
  }

  Stages s_;
  const Descriptor& d_;
  const Rules& rules_;
  int32_t stretch_;  // experts at once in a pass that ignores groups; a multiple of 64
  int32_t token_ = 0;
};

MOE_INLINE void routeWideRows(Launch& launch) {
  WideRows(launch).route(launch.first_token, launch.end_token);
}

}  // namespace moe::ascend
