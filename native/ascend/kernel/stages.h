// The steps that whole rows and wide rows have in common.
#pragma once

#include "groups.h"
#include "scores.h"
#include "transfers.h"

namespace moe::ascend {

// An expert's tag is the offset of its logit in bytes: in the tile for whole rows, and in the row
// for wide ones.
class Stages {
 public:
  __aicore__ inline Stages(AscendC::TPipe& pipe, const Descriptor& descriptor,
                           const Addresses& addresses)
      : d(descriptor),
        rules(d),
        scratch(pipe, d),
        transfers(scratch, d, addresses),
        scorer(scratch, d.score),
        groups(scratch, d, rules),
        logits(scratch.floats(kLogits)),
        keys(scratch.floats(kKeys)) {
    writeOffsets();
  }

  __aicore__ inline Rows resultRows(int32_t rows) const {
    return {rows, d.k, roundUp(d.k, kBlock)};
  }

  // Sends the scores of the piece that is in the logits' region.
  __aicore__ inline void sendScores(const Piece& piece) {
    const Floats scores = scratch.score_queue.AllocTensor<float>();
    scorer.score(scores, logits, piece.rows);
    transfers.sendScores(scores, piece);
  }

  // Sorts each group, or the one slice of a group, in a piece's keys. `buffers` is the records'.
  __aicore__ inline Lists sortGroups(Turns& buffers, const Floats& from, const Piece& piece) {
    const int32_t size = lesser(piece.rows.width, rules.slice);
    const Rows lists = sortableRows(piece.rows.count * (piece.rows.width / size), size);
    const Ints offsets = scratch.ints(kKeyOffsets);
    Floats runs = from;
    if (size < piece.rows.width && size < lists.pitch) {
      // Each group has to start a run of its own.
      runs = buffers.spare[lists.size()];
      gather(runs, from, offsets, 0, lists.size());
    }
    Ints tags = offsets;
    if (piece.first_expert > 0) {
      tags = buffers.spare.ReinterpretCast<int32_t>();
      add(tags, offsets, piece.first_expert * kFloatBytes, lists.size());
    }
    return sortRows(buffers, runs, tags, lists, rules.group_leaders);
  }

  __aicore__ inline Turns recordBuffers() {
    return {scratch.floats(kRecords), scratch.floats(kSpareRecords)};
  }

  // Copies the keys (field 0) or the tags (field 1) of each row's winners.
  __aicore__ inline void extract(const Floats& to, const Floats& winners, int32_t field,
                                 int32_t rows) {
    gather(to, winners, scratch.ints(kResultOffsets), field * kFloatBytes, resultRows(rows).size());
  }

  // Turns the winners' tags, in a tensor of the ids' queue, into ids and sends them.
  __aicore__ inline void sendIds(const Floats& tags, int32_t first_token, int32_t rows) {
    const Rows results = resultRows(rows);
    const Ints ids = tags.ReinterpretCast<int32_t>();
    if (rows > 1) {
      AscendC::Sub(ids, ids, scratch.ints(kRowOffsets), results.size());
      barrier();
    }
    constexpr int32_t kBytesToFloats = 2;
    AscendC::ShiftRight(ids, ids, kBytesToFloats, results.size());
    transfers.sendIds(tags, {first_token, 0, results});
  }

  // Weighs the winners' logits, which are in the keys' region, and sends the weights.
  __aicore__ inline void sendWeights(int32_t first_token, int32_t rows) {
    const Rows results = resultRows(rows);
    const Floats weights = scratch.weight_queue.AllocTensor<float>();
    if (rules.sum_cancels) {
      // The row's largest logit is among its winners.
      scorer.setMaxima(Reduction<Total::kMaximum>::of(scratch, keys, results), rows);
      scorer.softmaxTerms(weights, keys, results);
    } else {
      scorer.score(weights, keys, results);
    }
    if (d.renormalize != Renormalize::kNo) {
      renormalize(weights, results);
    }
    multiply(weights, weights, d.scale, results.size());
    transfers.sendWeights(weights, {first_token, 0, results});
  }

  const Descriptor& d;
  const Rules rules;
  Scratch scratch;
  Transfers transfers;
  const Scorer scorer;
  Groups groups;
  const Floats logits;
  const Floats keys;

 private:
  __aicore__ inline void renormalize(const Floats& weights, const Rows& results) {
    const Floats sums = Reduction<Total::kSum>::of(scratch, weights, results);
    if (d.renormalize == Renormalize::kAddEpsilon) {
      add(sums, sums, d.epsilon, results.count);
    } else {
      atLeast(sums, sums, d.epsilon, results.count);
    }
    scorer.setDivisors(sums, results.count);
    scorer.divideRows(weights, results);
  }

  // The tables that serve every tile of the launch.
  __aicore__ inline void writeOffsets() {
    const int32_t rows = d.tile_tokens;
    const int32_t list_pitch = roundUp(rules.slice, kRun);
    const int32_t row_slots = rules.tile_groups * list_pitch;
    const int32_t row_bytes = roundUp(d.tile_experts, kRun) * kFloatBytes;
    const Ints key_offsets = scratch.ints(kKeyOffsets);
    countUp(key_offsets, rules.slice, list_pitch, kFloatBytes);
    replicate(key_offsets, list_pitch, rules.tile_groups, rules.slice * kFloatBytes);
    replicate(key_offsets, row_slots, rows, row_bytes);

    const int32_t result_pitch = resultRows(rows).pitch;
    const Ints result_offsets = scratch.ints(kResultOffsets);
    countUp(result_offsets, d.k, result_pitch, kRecordBytes);
    replicate(result_offsets, result_pitch, rows, row_slots * kRecordBytes);

    if (rows > 1) {
      const Ints row_offsets = scratch.ints(kRowOffsets);
      fill(row_offsets, 0, result_pitch);
      replicate(row_offsets, result_pitch, rows, row_bytes);
    }
  }
};

}  // namespace moe::ascend
