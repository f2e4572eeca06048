#include "kernel_operator.h"

namespace AscendC {
namespace {

using namespace emulated;

constexpr int64_t kRun = 32;
constexpr int64_t kRecordBytes = 8;
constexpr int64_t kMaxListLength = 4095;

struct Record {
  float key;
  Word tag;
};

bool comesBefore(const Record& a, const Record& b) { return a.key > b.key; }

Record readRecord(Instruction& sort, const Operand& keys, int64_t key_at, const Operand& tags,
                  int64_t tag_at) {
  const auto key = sort.readDefined(keys, key_at).as<float>();
  sort.require(!std::isnan(key) && !(key == 0 && std::signbit(key)),
               "a key is NaN or -0, whose order is not documented");
  return {key, sort.readDefined(tags, tag_at)};
}

void writeRecords(Instruction& sort, const Operand& to, const std::vector<Record>& records) {
  int64_t index = 0;
  for (const Record& record : records) {
    sort.write(to, index++, Word::of(record.key));
    sort.write(to, index++, record.tag);
  }
}

}  // namespace

void Sort32(const LocalTensor<float>& to, const LocalTensor<float>& keys,
            const LocalTensor<uint32_t>& tags, int32_t repeats) {
  Instruction sort("Sort32", kVector);
  sort.requireWithin("repeatTime", repeats, 1, kMaxRepeats);
  const Operand result = sort.operand(to.place(), kRun * kRecordBytes);
  const Operand key_words = sort.operand(keys.place(), kRun * kWordBytes);
  const Operand tag_words = sort.operand(tags.place(), kRun * kWordBytes);
  std::vector<Record> records;
  for (int64_t index = 0; index < repeats * kRun; ++index) {
    records.push_back(readRecord(sort, key_words, index, tag_words, index));
  }
  for (auto run = records.begin(); run != records.end(); run += kRun) {
    std::stable_sort(run, run + kRun, comesBefore);
  }
  writeRecords(sort, result, records);
}

void MrgSort(const LocalTensor<float>& to, const MrgSortSrcList<float>& lists,
             const MrgSort4Info& info) {
  Instruction merge("MrgSort", kVector);
  merge.require(info.valid == 3 || info.valid == 7 || info.valid == 15, "validBit is 3, 7 or 15");
  std::vector<Record> records;
  for (size_t list = 0; list < lists.places.size(); ++list) {
    const Operand source = merge.operand(lists.places[list], kRecordBytes);
    const int64_t length = info.lengths[list];
    if ((info.valid >> list & 1) != 0) {
      merge.requireWithin("a list's length", length, 1, kMaxListLength);
      for (int64_t rank = 0; rank < length; ++rank) {
        records.push_back(readRecord(merge, source, 2 * rank, source, 2 * rank + 1));
      }
      const auto added = records.end() - length;
      merge.require(std::is_sorted(added, records.end(), comesBefore), "a list is not sorted");
      std::inplace_merge(records.begin(), added, records.end(), comesBefore);
    }
  }
  writeRecords(merge, merge.operand(to.place()), records);
}

void Gather(const LocalTensor<float>& to, const LocalTensor<float>& from,
            const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count) {
  Instruction gather("Gather", kVector);
  // The real one narrows its number of whole repeats to 8 bits, without a word.
  gather.requireWithin("count", count, 1, (kMaxRepeats + 1) * kLanes - 1);
  const Operand result = gather.operand(to.place());
  const Operand source = gather.operand(from.place());
  const Operand table = gather.operand(offsets.place());
  for (int64_t index = 0; index < count; ++index) {
    const int64_t offset = int64_t{base} + gather.readDefined(table, index).bits;
    gather.require(offset % kWordBytes == 0, "an offset is not a multiple of the element's size");
    gather.write(result, index, gather.read(source, offset / kWordBytes));
  }
}

}  // namespace AscendC
