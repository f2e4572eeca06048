// Views of the Unified Buffer and of global memory.
#pragma once

#include <type_traits>

#include "emulated/core.h"

// The 910B only stores and converts bfloat16, and our kernel does no more with half.
struct half {
  uint16_t bits;
};

struct bfloat16_t {
  uint16_t bits;
};

namespace emulated {

template <class T, class... Supported>
constexpr bool kIsOneOf = (std::is_same_v<T, Supported> || ...);

}  // namespace emulated

namespace AscendC {

template <class T>
class LocalTensor {
 public:
  LocalTensor() = default;
  explicit LocalTensor(const emulated::Place& place) : place_(place) {}

  LocalTensor operator[](uint32_t offset) const {
    return LocalTensor({place_.buffer, place_.lease, place_.offset + offset * int64_t{sizeof(T)}});
  }

  template <class U>
  [[nodiscard]] LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(place_);
  }

  [[nodiscard]] T GetValue(uint32_t index) const {
    static_assert(sizeof(T) == emulated::kWordBytes);
    emulated::Instruction read("GetValue", emulated::kScalar);
    return read.readDefined(read.operand(place_, sizeof(T)), index).template as<T>();
  }

  void SetValue(uint32_t index, T value) const {
    static_assert(sizeof(T) == emulated::kWordBytes);
    emulated::Instruction write("SetValue", emulated::kScalar);
    write.write(write.operand(place_, sizeof(T)), index, emulated::Word::of(value));
  }

  [[nodiscard]] const emulated::Place& place() const { return place_; }

 private:
  emulated::Place place_;
};

template <class T>
class GlobalTensor {
 public:
  void SetGlobalBuffer(__gm__ T* start) { address_ = reinterpret_cast<uintptr_t>(start); }

  [[nodiscard]] uintptr_t address() const { return address_; }

 private:
  uintptr_t address_ = 0;
};

}  // namespace AscendC
