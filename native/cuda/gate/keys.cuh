// From one token's logits to its keys and weights.
#pragma once

#include "gate/estimate.cuh"
#include "gate/slot_layout.cuh"

namespace moe::cuda {

// An expert, scored exactly.
struct Candidate {
  uint32_t expert;
  float key;
  float value;  // its cleaned logit where those are the keys, and otherwise its score
};

class Keys {
 public:
  MOE_DEVICE Keys(const Descriptor& plan, const Operands& operands, const SlotLayout& layout,
                  uint32_t token)
      : plan_(plan), bias_(operands.bias), layout_(layout), row_(plan, operands.logits, token) {}

  MOE_DEVICE bool areEstimated() const {
    return kLanes > 1 && plan_.score == Score::kSigmoid && plan_.ranks_logits == 0 &&
           plan_.wants_scores == 0;
  }

  // The keys as they come cheapest: perhaps estimated, and not cleaned. It writes the token's
  // scores too, if they are wanted and it is a real one.
  MOE_DEVICE void makeRough(Slots& keys, float* score_row, bool is_real) {
    loadLogits(keys);
    Slots bias;
    loadBias(bias);
    if (plan_.needs_row_sum != 0) {
      sumSoftmax(keys);
    }
    if (plan_.ranks_logits != 0 && plan_.wants_scores == 0) {
      return;
    }
    Slots scores;
    scoreRoughly(keys, scores);
    if (plan_.wants_scores != 0 && is_real) {
      layout_.store(scores, score_row);
    }
    if (plan_.ranks_logits == 0) {
      addBias(scores, bias, keys);
    }
  }

  // Turns rough keys into the contract's.
  MOE_DEVICE void makeExact(Slots& keys) const {
    if (areEstimated()) {
      loadLogits(keys);
      Slots bias;
      loadBias(bias);
      layout_.forEachSlot([&](int slot) { keys[slot] = sigmoid(keys[slot]); });
      addBias(keys, bias, keys);
    }
    const float ceiling = plan_.ranks_logits != 0 ? FLT_MAX : INFINITY;
    layout_.forEachSlot([&](int slot) { keys[slot] = fminf(withoutNan(keys[slot]), ceiling); });
  }

  MOE_DEVICE Candidate candidate(uint32_t expert) const {
    if (plan_.ranks_logits != 0) {
      const float logit = clean(row_[expert]);
      return {expert, logit, logit};
    }
    const float score = scoreOf(plan_, softmax_, row_[expert]);
    return {expert, plan_.has_bias != 0 ? withoutNan(score + bias_[expert]) : score, score};
  }

  // A winner's weight before renormalising, from its value and that of the best winner.
  MOE_DEVICE float rawWeight(float value, float best_value) const {
    if (plan_.ranks_logits == 0) {
      return value;
    }
    const Softmax softmax{fmaxf(best_value, -FLT_MAX), softmax_.sum};
    return rawWeightOf(plan_, softmax, value);
  }

 private:
  MOE_DEVICE void loadLogits(Slots& logits) const {
    row_.read([&](const auto* values) { layout_.load(values, logits); });
  }

  MOE_DEVICE void sumSoftmax(const Slots& logits) {
    float maximum = -FLT_MAX;
    layout_.forEachSlot([&](int slot) { maximum = fmaxf(maximum, logits[slot]); });
    softmax_.maximum = clean(TokenTeam::largest(maximum));
    uint64_t units = 0;
    layout_.forEachSlot([&](int slot) { units += Softmax::unitsOf(softmax_.term(logits[slot])); });
    softmax_.sum = Softmax::sumOf(TokenTeam::sum(units));
  }

  MOE_DEVICE void scoreRoughly(const Slots& logits, Slots& scores) const {
    const auto scoreAll = [&](auto score) {
      layout_.forEachSlot([&](int slot) { scores[slot] = score(logits[slot]); });
    };
    if (areEstimated()) {
      scoreAll([](float logit) { return estimateSigmoid(logit); });
    } else {
      withScoreFunction(plan_, softmax_, scoreAll);
    }
  }

  MOE_DEVICE void loadBias(Slots& bias) const {
    if (plan_.has_bias != 0) {
      layout_.load(bias_, bias);
    } else {
      layout_.forEachSlot([&](int slot) { bias[slot] = 0; });
    }
  }

  // Without a bias, an empty slot's score of 0 stays. It is the least score, and so changes neither
  // a rating nor a floor.
  MOE_DEVICE void addBias(const Slots& scores, const Slots& bias, Slots& keys) const {
    layout_.forEachSlot([&](int slot) { keys[slot] = scores[slot] + bias[slot]; });
  }

  const Descriptor& plan_;
  const float* const bias_;
  const SlotLayout layout_;
  const Row row_;
  Softmax softmax_;
};

}  // namespace moe::cuda
