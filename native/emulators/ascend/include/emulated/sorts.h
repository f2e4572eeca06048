// Sorting, merging and gathering.
#pragma once

#include "emulated/tensors.h"

namespace AscendC {

template <class T>
struct MrgSortSrcList {
  MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second,
                 const LocalTensor<T>& third, const LocalTensor<T>& fourth)
      : places{first.place(), second.place(), third.place(), fourth.place()} {}

  std::array<emulated::Place, 4> places;
};

struct MrgSort4Info {
  MrgSort4Info(const uint16_t list_lengths[4], bool stops_early, uint16_t valid_bits,
               uint16_t repeats)
      : lengths{list_lengths[0], list_lengths[1], list_lengths[2], list_lengths[3]},
        valid(valid_bits) {
    if (stops_early || repeats != 1) {
      throw emulated::Fault("MrgSort: stopping early and repeats are not emulated");
    }
  }

  std::array<uint16_t, 4> lengths;
  uint16_t valid;
};

void Sort32(const LocalTensor<float>& to, const LocalTensor<float>& keys,
            const LocalTensor<uint32_t>& tags, int32_t repeats);
void MrgSort(const LocalTensor<float>& to, const MrgSortSrcList<float>& lists,
             const MrgSort4Info& info);
void Gather(const LocalTensor<float>& to, const LocalTensor<float>& from,
            const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count);

}  // namespace AscendC
