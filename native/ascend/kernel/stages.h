// The steps that whole rows and wide rows have in common. They serve any rules.
#pragma once

#include "groups.h"
#include "results.h"

namespace moe::ascend {

// An expert's tag is the offset of its logit in bytes: in the tile for whole rows, and in the row
// for wide ones.
class Stages {
 public:
  MOE_INLINE explicit Stages(Launch& launch)
      : d(launch.d),
        rules(d),
        scratch(launch.scratch),
        transfers(launch.transfers),
        scorer(scratch),
        results(launch, scorer),
        groups(scratch, d, rules),
        logits(scratch.floats(kLogits)),
        keys(scratch.floats(kKeys)) {
    writeOffsets();
  }

  // Sends the scores of the tile that is in the logits' region.
  MOE_INLINE void sendScores(const Tile& tile) {
    const Floats scores = scratch.score_queue.AllocTensor<float>();
    scorer.score(d.score, scores, logits, tile.rows);
    transfers.sendScores(scores, tile);
  }

  // Sorts each group, or the one slice of a group, in a tile's keys. `buffers` is the records'.
  MOE_INLINE Lists sortGroups(Turns& buffers, const Floats& from, const Tile& tile) {
    const int32_t size = lesser(tile.rows.width, rules.slice);
    const Rows lists = sortableRows(tile.rows.count * (tile.rows.width / size), size);
    const Ints offsets = scratch.ints(kKeyOffsets);
    Floats runs = from;
    if (size < tile.rows.width && size < lists.pitch) {
      // Each group has to start a run of its own.
      runs = buffers.spare[lists.size()];
      gather(runs, from, offsets, 0, lists.size());
    }
    Ints tags = offsets;
    if (tile.first_expert > 0) {
      tags = buffers.spare.ReinterpretCast<int32_t>();
      add(tags, offsets, tile.first_expert * kFloatBytes, lists.size());
    }
    return sortRows(buffers, runs, tags, lists, rules.group_leaders);
  }

  // Copies the keys (field 0) or the tags (field 1) of each row's winners.
  MOE_INLINE void extract(const Floats& to, const Floats& winners, int32_t field, int32_t rows) {
    gather(to, winners, scratch.ints(kResultOffsets), field * kFloatBytes,
           results.shape(rows).size());
  }

  // Weighs the winners' logits, which are in the keys' region, and sends the weights.
  MOE_INLINE void sendWeights(int32_t first_token, int32_t rows) {
    const Floats weights = results.newWeights();
    if (rules.sum_cancels) {
      scorer.findMaximaAndTerms(weights, keys, results.shape(rows));
    } else {
      scorer.score(d.score, weights, keys, results.shape(rows));
    }
    results.sendWeights(weights, first_token, rows);
  }

  const Descriptor& d;
  const Rules rules;
  Scratch& scratch;
  Transfers& transfers;
  const Scorer scorer;
  Results results;
  Groups groups;
  const Floats logits;
  const Floats keys;

 private:
  // The tables that serve every tile of the launch.
  MOE_INLINE void writeOffsets() {
    const int32_t list_pitch = roundUp(rules.slice, kRun);
    const int32_t row_slots = rules.tile_groups * list_pitch;
    const int32_t row_bytes = roundUp(d.tile_experts, kRun) * kFloatBytes;
    const Ints key_offsets = scratch.ints(kKeyOffsets);
    countUpPadded(key_offsets, rules.slice, list_pitch, kFloatBytes);
    extend(key_offsets, list_pitch, row_slots, rules.slice * kFloatBytes);
    extend(key_offsets, row_slots, d.tile_tokens * row_slots, row_bytes);

    const Rows winners = results.shape(d.tile_tokens);
    const Ints result_offsets = scratch.ints(kResultOffsets);
    countUpPadded(result_offsets, d.k, winners.pitch, kRecordBytes);
    extend(result_offsets, winners.pitch, winners.size(), row_slots * kRecordBytes);
  }
};

}  // namespace moe::ascend
