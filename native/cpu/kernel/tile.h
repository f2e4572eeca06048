// A few rows of keys in scratch, and the stages that choose among them. Each stage runs over all
// the rows before the next begins: the rows are independent, so the processor overlaps them.
#pragma once

#include "kernel/floors.h"
#include "kernel/groups.h"
#include "kernel/keys.h"
#include "kernel/ranking.h"
#include "layout.h"

namespace moe::cpu::MOE_ISA {

class Tile {
 public:
  Tile(const Descriptor& d, void* scratch)
      : d_(d), layout_(d), scratch_(static_cast<char*>(scratch)) {}

  [[nodiscard]] float* keys(int row) const { return at<float>(0) + row * layout_.key_pitch; }
  [[nodiscard]] float* ratings() const { return at<float>(layout_.ratings); }
  [[nodiscard]] int64_t* sortKeys() const { return at<int64_t>(layout_.sort_keys); }
  [[nodiscard]] int32_t* chosen(int row) const {
    return at<int32_t>(layout_.chosen) + row * layout_.chosen_pitch;
  }
  template <class Logit>
  [[nodiscard]] Logit* picked(int row) const {
    return at<Logit>(layout_.picked + row * layout_.chosen_pitch * 4);
  }

  // Less than k only for a part of a row.
  [[nodiscard]] int chosenCount(int row) const { return std::min(survivor_counts_[row], d_.k); }

  void setBuckets(int row, const Buckets& buckets) { buckets_[row] = buckets; }

  // Fills ratings(), row after row.
  void rateGroups(int rows, int width) const {
    GroupRater rater(d_, ratings());
    for (int row = 0; row < rows; ++row) {
      rater.addRow(keys(row), width);
    }
    rater.finish();
  }

  // `ratings` are those of the whole row, of which the tile holds `experts`.
  MOE_INLINE void dropGroups(int row, const float* ratings, Span experts) {
    const int groups = d_.groups;
    const int size = d_.experts / groups;
    auto* order = at<int32_t>(layout_.group_order);
    float* row_keys = keys(row);
    orderGroups(ratings, groups, sortKeys(), order);
    for (int rank = d_.groups_kept; rank < groups; ++rank) {
      const int start = order[rank] * size - experts.start;
      if (start >= 0 && start < experts.count) {
        excludeGroup(row_keys + start, size);
      }
    }
  }

  MOE_INLINE void refillBuckets(int row, int width) { buckets_[row] = bucketsOf(keys(row), width); }

  // Fills chosen(row) with positions in the tile, best first. Calls between_rows() now and then.
  template <class BetweenRows>
  MOE_INLINE void choose(int rows, int width, BetweenRows between_rows) {
    const int k = d_.k;
    alignas(64) float floors[kMaxTileTokens];
    findFloors(buckets_, rows, k, floors);
    for (int row = 0; row < rows; ++row) {
      survivor_counts_[row] = listSurvivors(keys(row), width, floors[row], k, survivors(row));
      between_rows();
    }

    int spans[kMaxTileTokens];
    FewKeys few[kMaxTileTokens];
    const int usual_count = std::min(k + k / 2, kChunk);
    for (int row = 0; row < rows; ++row) {
      const int count = survivor_counts_[row];
      const bool sorts = count > kMaxCounted;
      spans[row] =
          sorts ? 0 : (std::max(count, usual_count) + FewKeys::kStep - 1) & -FewKeys::kStep;
      few[row].gather(keys(row), survivors(row), spans[row]);
      between_rows();
    }
    for (int row = 0; row < rows; ++row) {
      few[row].rankGathered(survivor_counts_[row], spans[row]);
      between_rows();
    }
    for (int row = 0; row < rows; ++row) {
      few[row].writeOrder(survivors(row), spans[row], chosen(row));
      if (spans[row] == 0) {
        chooseBySorting(row);
      }
      between_rows();
    }
  }

 private:
  template <class T>
  [[nodiscard]] T* at(int64_t offset) const {
    return reinterpret_cast<T*>(scratch_ + offset);
  }

  [[nodiscard]] uint16_t* survivors(int row) const {
    return at<uint16_t>(layout_.survivors) + row * layout_.survivor_pitch;
  }

  void chooseBySorting(int row) const {
    const uint16_t* positions = survivors(row);
    for (int i = 0; i < survivor_counts_[row]; ++i) {
      sortKeys()[i] = sortKey(keys(row)[positions[i]], positions[i]);
    }
    orderBySorting(sortKeys(), survivor_counts_[row], chosenCount(row), chosen(row));
  }

  const Descriptor& d_;
  const ScratchLayout layout_;
  char* const scratch_;
  Buckets buckets_[kMaxTileTokens];
  int survivor_counts_[kMaxTileTokens];
};

}  // namespace moe::cpu::MOE_ISA
