// The routers that rank scores plus a bias, for k up to 32. A row's scores are kept, so its winners
// need not be scored again.
#pragma once

#include "results.h"
#include "sorting.h"

namespace moe::ascend {

// The choice among all of a row's experts. RunGroups is the other.
class NoGroups {
 public:
  MOE_INLINE NoGroups(Scratch& scratch, const Descriptor& /*d*/) : scratch_(scratch) {}

  MOE_INLINE Lists choose(const Floats& keys, const Ints& offsets, const Rows& rows, int32_t keep) {
    Turns buffers = recordBuffers(scratch_);
    return sortRows(buffers, keys, offsets, rows, keep);
  }

 private:
  Scratch& scratch_;
};

template <Score kScore, class Choice>
class TopScores {
 public:
  static constexpr bool kTakesBias = true;

  MOE_INLINE explicit TopScores(Launch& launch)
      : launch_(launch),
        scorer_(launch.scratch),
        results_(launch, scorer_),
        choice_(launch.scratch, launch.d),
        offsets_(tileOffsets(launch.scratch, launch.d)) {}

  MOE_INLINE void route(const Tile& tile, const Bytes& raw, const Floats& bias) {
    const Floats scores = launch_.scratch.floats(kKeys);
    scorer_.score<kScore>(scores, logitsOf(raw, tile.rows), tile.rows);
    const Floats keys = launch_.scratch.floats(kLogits);
    addToEach(keys, scores, bias, tile.rows);
    const Rows winners = results_.shape(tile.rows.count);
    const Lists lists = choice_.choose(keys, offsets_, tile.rows, winners.pitch);

    const Floats tags = results_.newTags();
    const Floats weights = results_.newWeights();
    takeHeads(tags, lists, Field::kTag, winners);
    gather(weights, scores, tags.ReinterpretCast<int32_t>(), 0, winners.size());
    results_.sendIds(tags, tile.first_token, winners.count);
    results_.sendWeights(weights, tile.first_token, winners.count);
  }

 private:
  MOE_INLINE Floats logitsOf(const Bytes& raw, const Rows& rows) {
    if constexpr (kScore == Score::kSigmoid) {
      return launch_.transfers.widened(raw, rows);
    } else {
      return launch_.transfers.cleaned(raw, rows);
    }
  }

  Launch& launch_;
  const Scorer scorer_;
  Results results_;
  Choice choice_;
  const Ints offsets_;
};

}  // namespace moe::ascend
