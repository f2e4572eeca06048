// Lists of records, best first. A record is a key and then a 32-bit tag. Of equal keys the earlier
// stays first, so lists are always merged in the order of their experts or groups.
#pragma once

#include "rows.h"

namespace moe::ascend {

constexpr int32_t kRecord = 2;  // floats
constexpr int32_t kRecordBytes = kRecord * kFloatBytes;
constexpr int32_t kMergeWays = 4;

struct List {
  Floats records;
  int32_t length;

  __aicore__ inline float key(int32_t rank) const { return records.GetValue(rank * kRecord); }

  __aicore__ inline int32_t tag(int32_t rank) const {
    return records.ReinterpretCast<int32_t>().GetValue(rank * kRecord + 1);
  }

  __aicore__ inline List from(int32_t rank) const {
    return {records[rank * kRecord], length - rank};
  }
};

// Lists of one length, `pitch` records apart.
struct Lists {
  Floats records;
  int32_t length;
  int32_t pitch;

  __aicore__ inline List operator[](int32_t index) const {
    return {records[index * pitch * kRecord], length};
  }
};

// One merge instruction, put together list by list.
class Merge {
 public:
  __aicore__ inline bool isFull() const { return ways_ == kMergeWays; }
  __aicore__ inline int32_t ways() const { return ways_; }
  __aicore__ inline int32_t length() const { return length_; }

  __aicore__ inline void add(const List& list) {
    lists_[ways_++] = list;
    length_ += list.length;
  }

  // Leaves this merge empty, and the barrier to the caller, so that merges can overlap.
  __aicore__ inline void runInto(const Floats& to) {
    if (ways_ == 1) {
      // The instruction needs two lists. A single record is written twice, which does no harm.
      lists_[ways_++] = lists_[0].from(length_ - 1);
      lists_[0].length = greater(1, length_ - 1);
    }
    uint16_t lengths[kMergeWays] = {};
    for (int32_t way = 0; way < kMergeWays; ++way) {
      if (way < ways_) {
        lengths[way] = static_cast<uint16_t>(lists_[way].length);
      } else {
        lists_[way] = lists_[0];
      }
    }
    const AscendC::MrgSortSrcList<float> sources(lists_[0].records, lists_[1].records,
                                                 lists_[2].records, lists_[3].records);
    const auto valid = static_cast<uint16_t>((1 << ways_) - 1);
    AscendC::MrgSort(to, sources, AscendC::MrgSort4Info(lengths, false, valid, 1));
    ways_ = 0;
    length_ = 0;
  }

 private:
  List lists_[kMergeWays];
  int32_t ways_ = 0;
  int32_t length_ = 0;
};

// Two buffers that take turns as source and destination.
struct Turns {
  Floats current;
  Floats spare;

  __aicore__ inline void swap() {
    const Floats was_current = current;
    current = spare;
    spare = was_current;
  }
};

// Finds the best `keep` of each row of keys, and leaves them in `buffers.current`. Each merge reads
// only that many of each list, so for a small k the runs' one Sort32 is most of the work.
// The keys and the tags may lie in the spare buffer.
__aicore__ inline Lists sortRows(Turns& buffers, const Floats& keys, const Ints& tags,
                                 const Rows& rows, int32_t keep) {
  pad(keys, rows);
  AscendC::Sort32(buffers.current, keys, tags.ReinterpretCast<uint32_t>(), rows.size() / kRun);
  barrier();
  Merge merge;
  for (int32_t span = kRun; span < rows.width; span *= kMergeWays) {
    for (int32_t row_start = 0; row_start < rows.size(); row_start += rows.pitch) {
      for (int32_t first = 0; first < rows.width; first += kMergeWays * span) {
        for (int32_t start = first; start < rows.width && !merge.isFull(); start += span) {
          const int32_t length = lesser(keep, lesser(span, rows.width - start));
          merge.add({buffers.current[(row_start + start) * kRecord], length});
        }
        merge.runInto(buffers.spare[(row_start + first) * kRecord]);
      }
    }
    barrier();
    buffers.swap();
  }
  return {buffers.current, lesser(keep, rows.width), rows.pitch};
}

// The best `keep` of any number of lists. Each buffer holds at least twice that many.
class Leaders {
 public:
  __aicore__ inline Leaders(Scratch& scratch, Region region, Region spare, int32_t keep)
      : buffers_{scratch.floats(region), scratch.floats(spare)},
        capacity_(scratch.size(region) / kRecordBytes),
        keep_(keep) {}

  // The list must stay as it is until the next settle or finish.
  __aicore__ inline void add(const List& list) {
    const int32_t length = lesser(list.length, keep_);
    if (merge_.isFull() || merge_.length() + length > capacity_) {
      settle();
    }
    merge_.add({list.records, length});
    settled_ = false;
  }

  // The leaders so far, in this object's own buffers.
  __aicore__ inline List settle() {
    if (!settled_) {
      length_ = lesser(keep_, merge_.length());
      merge_.runInto(buffers_.spare);
      barrier();
      buffers_.swap();
      merge_.add({buffers_.current, length_});
      settled_ = true;
      has_used_buffers_ = true;
    }
    return {buffers_.current, length_};
  }

  // Writes the leaders and then perhaps the rest, and starts afresh. The caller adds the barrier.
  __aicore__ inline void finishInto(const Floats& to) {
    merge_.runInto(to);
    if (has_used_buffers_) {
      barrier();
    }
    has_used_buffers_ = false;
  }

 private:
  Turns buffers_;
  Merge merge_;
  int32_t capacity_;
  int32_t keep_;
  int32_t length_ = 0;
  bool settled_ = true;
  bool has_used_buffers_ = false;
};

}  // namespace moe::ascend
