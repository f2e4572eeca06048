// Moving rows between global memory and the queues. Everything moves as bytes through DataCopyPad,
// which needs no alignment in global memory and touches nothing beyond a row.
#pragma once

#include "rows.h"

namespace moe::ascend {

struct Addresses {
  GM_ADDR logits;
  GM_ADDR bias;
  GM_ADDR ids;
  GM_ADDR weights;
  GM_ADDR scores;
};

// A rectangle of the logits.
struct Tile {
  int32_t first_token;
  int32_t first_expert;
  Rows rows;
};

class Transfers {
 public:
  MOE_INLINE Transfers(Scratch& scratch, const Descriptor& d, const Addresses& addresses)
      : scratch_(scratch), d_(d), addresses_(addresses) {}

  // Starts to fetch a tile. One may be under way while the one before is worked on.
  MOE_INLINE void requestLogits(const Tile& tile) {
    const int32_t bytes = d_.input_type == ValueType::kFloat32 ? kFloatBytes : kFloatBytes / 2;
    const Bytes raw = scratch_.logit_queue.AllocTensor<uint8_t>();
    const int64_t first = tile.first_token * d_.row_stride + tile.first_expert;
    copyIn(raw, addresses_.logits + first * bytes, tile.rows, d_.row_stride, bytes);
    scratch_.logit_queue.EnQue(raw);
  }

  // Waits for the tile that was requested. It is held until it is released.
  MOE_INLINE Bytes acquireLogits() { return scratch_.logit_queue.DeQue<uint8_t>(); }
  MOE_INLINE void releaseLogits(Bytes& raw) { scratch_.logit_queue.FreeTensor(raw); }

  // Floats stay where they are, and 16-bit values are widened into the logits' region.
  MOE_INLINE Floats widened(const Bytes& raw, const Rows& rows) {
    if (d_.input_type == ValueType::kFloat32) {
      return raw.ReinterpretCast<float>();
    }
    const Floats logits = scratch_.floats(kLogits);
    if (d_.input_type == ValueType::kFloat16) {
      AscendC::Cast(logits, raw.ReinterpretCast<half>(), AscendC::RoundMode::CAST_NONE,
                    rows.size());
    } else {
      AscendC::Cast(logits, raw.ReinterpretCast<bfloat16_t>(), AscendC::RoundMode::CAST_NONE,
                    rows.size());
    }
    barrier();
    return logits;
  }

  // Widens and cleans a tile into the logits' region.
  MOE_INLINE Floats cleaned(const Bytes& raw, const Rows& rows) {
    const Floats logits = scratch_.floats(kLogits);
    clean(logits, widened(raw, rows), scratch_.bits(), rows.size());
    return logits;
  }

  // Nobody has checked a bias in device memory. Bounded, it makes no key or rating NaN.
  MOE_INLINE Floats acquireBias(int32_t first_expert, int32_t experts) {
    const Bytes raw = scratch_.bias_queue.AllocTensor<uint8_t>();
    copyIn(raw, addresses_.bias + first_expert * kFloatBytes, sortableRows(1, experts), experts,
           kFloatBytes);
    scratch_.bias_queue.EnQue(raw);
    const Floats bias = scratch_.bias_queue.DeQue<float>();
    bound(bias, bias, scratch_.bits(), experts);
    return bias;
  }

  MOE_INLINE void releaseBias(Floats& bias) { scratch_.bias_queue.FreeTensor(bias); }

  // These send a tensor that was allocated from their queue, and free it.
  MOE_INLINE void sendScores(const Floats& scores, const Tile& tile) {
    send(scratch_.score_queue, scores, addresses_.scores, tile, d_.experts);
  }

  MOE_INLINE void sendIds(const Floats& ids, const Tile& tile) {
    send(scratch_.id_queue, ids, addresses_.ids, tile, d_.k);
  }

  MOE_INLINE void sendWeights(const Floats& weights, const Tile& tile) {
    send(scratch_.weight_queue, weights, addresses_.weights, tile, d_.k);
  }

 private:
  static constexpr int64_t kMaxGap = 0xFFFFFFFF;

  static MOE_INLINE AscendC::GlobalTensor<uint8_t> global(GM_ADDR address) {
    AscendC::GlobalTensor<uint8_t> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
  }

  // The whole blocks between the end of a row and the start of the next.
  static MOE_INLINE uint32_t localGap(const Rows& rows, int32_t bytes) {
    return (rows.pitch - rows.width) * bytes / kBlockBytes;
  }

  static MOE_INLINE void copyIn(const Bytes& to, GM_ADDR from, const Rows& rows, int64_t stride,
                                int32_t bytes) {
    const int64_t gap = rows.count == 1 ? 0 : (stride - rows.width) * bytes;
    const bool gap_fits = gap <= kMaxGap;
    const AscendC::DataCopyExtParams shape(
        static_cast<uint16_t>(gap_fits ? rows.count : 1), rows.width * bytes,
        static_cast<uint32_t>(gap_fits ? gap : 0), localGap(rows, bytes), 0);
    const AscendC::DataCopyPadExtParams<uint8_t> no_padding(false, 0, 0, 0);
    for (int32_t row = 0; row < rows.count; row += shape.blockCount) {
      AscendC::DataCopyPad(to[row * rows.pitch * bytes], global(from + row * stride * bytes), shape,
                           no_padding);
    }
  }

  static MOE_INLINE void send(Scratch::OutQueue& queue, const Floats& values, GM_ADDR to,
                              const Tile& tile, int32_t stride) {
    queue.EnQue(values);
    Bytes ready = queue.DeQue<uint8_t>();
    const Rows& rows = tile.rows;
    const int64_t first = static_cast<int64_t>(tile.first_token) * stride + tile.first_expert;
    const AscendC::DataCopyExtParams shape(static_cast<uint16_t>(rows.count),
                                           rows.width * kFloatBytes, localGap(rows, kFloatBytes),
                                           (stride - rows.width) * kFloatBytes, 0);
    AscendC::DataCopyPad(global(to + first * kFloatBytes), ready, shape);
    queue.FreeTensor(ready);
  }

  Scratch& scratch_;
  const Descriptor& d_;
  Addresses addresses_;
};

}  // namespace moe::ascend
