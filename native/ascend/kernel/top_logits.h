// The routers that rank the logits themselves: no bias, no groups, and k up to 32.
#pragma once

#include "results.h"
#include "sorting.h"

namespace moe::ascend {

enum class Weighing { kSoftmaxOfWinners, kSoftmaxOfRow, kSigmoidOfWinners };

template <Weighing kWeighing>
class TopLogits {
 public:
  static constexpr bool kTakesBias = false;

  MOE_INLINE explicit TopLogits(Launch& launch)
      : launch_(launch),
        scorer_(launch.scratch),
        results_(launch, scorer_),
        offsets_(tileOffsets(launch.scratch, launch.d)) {}

  MOE_INLINE void route(const Tile& tile, const Bytes& raw, const Floats& /*bias*/) {
    const Floats logits = launch_.transfers.cleaned(raw, tile.rows);
    const Floats keys = launch_.scratch.floats(kKeys);
    if constexpr (kWeighing == Weighing::kSoftmaxOfRow) {
      scorer_.findMaximaAndSums(keys, logits, tile.rows);
    }
    const Rows winners = results_.shape(tile.rows.count);
    Turns buffers = recordBuffers(launch_.scratch);
    const Lists lists = sortRows(buffers, logits, offsets_, tile.rows, winners.pitch);

    const Floats tags = results_.newTags();
    takeHeads(tags, lists, Field::kTag, winners);
    results_.sendIds(tags, tile.first_token, winners.count);

    const Floats weights = results_.newWeights();
    takeHeads(keys, lists, Field::kKey, winners);
    weigh(weights, keys, winners);
    results_.sendWeights(weights, tile.first_token, winners.count);
  }

 private:
  MOE_INLINE void weigh(const Floats& weights, const Floats& logits, const Rows& winners) const {
    if constexpr (kWeighing == Weighing::kSoftmaxOfWinners) {
      scorer_.findMaximaAndTerms(weights, logits, winners);
    } else if constexpr (kWeighing == Weighing::kSoftmaxOfRow) {
      scorer_.score<Score::kSoftmax>(weights, logits, winners);
    } else {
      scorer_.score<Score::kSigmoid>(weights, logits, winners);
    }
  }

  Launch& launch_;
  const Scorer scorer_;
  Results results_;
  const Ints offsets_;
};

}  // namespace moe::ascend
