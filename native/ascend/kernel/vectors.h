// Steps of the vector unit over the first `count` values. Vector instructions overlap unless a
// barrier parts them, so each step ends with one, and callers can read them as plain statements.
#pragma once

#include "arguments.h"
#include "kernel_operator.h"

namespace moe::ascend {

using Floats = AscendC::LocalTensor<float>;
using Ints = AscendC::LocalTensor<int32_t>;
using Bytes = AscendC::LocalTensor<uint8_t>;

constexpr int32_t kFloatBytes = 4;
constexpr int32_t kBlockBytes = 32;
constexpr int32_t kBlock = 8;   // floats
constexpr int32_t kLanes = 64;  // floats in one repeat of an instruction
constexpr int32_t kBlocksPerRepeat = kLanes / kBlock;

constexpr float kLargest = 3.40282347e+38F;
constexpr float kSmallestNormal = 1.17549435e-38F;
constexpr float kMinusInfinity = -__builtin_inff();

__aicore__ inline int32_t lesser(int32_t a, int32_t b) { return a < b ? a : b; }
__aicore__ inline int32_t greater(int32_t a, int32_t b) { return a > b ? a : b; }
__aicore__ inline int32_t ceilDiv(int32_t value, int32_t unit) { return (value + unit - 1) / unit; }
__aicore__ inline int32_t roundUp(int32_t value, int32_t unit) {
  return ceilDiv(value, unit) * unit;
}

__aicore__ inline void barrier() { AscendC::PipeBarrier<PIPE_V>(); }

template <AscendC::HardEvent kEvent>
__aicore__ inline void await() {
  const auto id = static_cast<int32_t>(GetTPipePtr()->FetchEventID(kEvent));
  AscendC::SetFlag<kEvent>(id);
  AscendC::WaitFlag<kEvent>(id);
}

// Comes between the vector unit's results and a GetValue or SetValue.
__aicore__ inline void awaitVectors() { await<AscendC::HardEvent::V_S>(); }

// Comes between a SetValue and the vector unit's use of it.
__aicore__ inline void awaitScalars() { await<AscendC::HardEvent::S_V>(); }

template <class T>
using Tensor = AscendC::LocalTensor<T>;

template <class T>
__aicore__ inline void fill(const Tensor<T>& to, T value, int32_t count) {
  AscendC::Duplicate(to, value, count);
  barrier();
}

template <class T>
__aicore__ inline void add(const Tensor<T>& to, const Tensor<T>& a, T b, int32_t count) {
  AscendC::Adds(to, a, b, count);
  barrier();
}

template <class T>
__aicore__ inline void multiply(const Tensor<T>& to, const Tensor<T>& a, T b, int32_t count) {
  AscendC::Muls(to, a, b, count);
  barrier();
}

template <class T>
__aicore__ inline void atMost(const Tensor<T>& to, const Tensor<T>& a, T most, int32_t count) {
  AscendC::Mins(to, a, most, count);
  barrier();
}

__aicore__ inline void atLeast(const Floats& to, const Floats& a, float least, int32_t count) {
  AscendC::Maxs(to, a, least, count);
  barrier();
}

__aicore__ inline void add(const Floats& to, const Floats& a, const Floats& b, int32_t count) {
  AscendC::Add(to, a, b, count);
  barrier();
}

__aicore__ inline void multiply(const Floats& to, const Floats& a, const Floats& b, int32_t count) {
  AscendC::Mul(to, a, b, count);
  barrier();
}

__aicore__ inline void divide(const Floats& to, const Floats& a, const Floats& b, int32_t count) {
  AscendC::Div(to, a, b, count);
  barrier();
}

__aicore__ inline void absolute(const Floats& to, const Floats& a, int32_t count) {
  AscendC::Abs(to, a, count);
  barrier();
}

__aicore__ inline void exponential(const Floats& to, const Floats& a, int32_t count) {
  AscendC::Exp(to, a, count);
  barrier();
}

__aicore__ inline void squareRoot(const Floats& to, const Floats& a, int32_t count) {
  AscendC::Sqrt(to, a, count);
  barrier();
}

// A NaN is not marked. Comparisons take whole repeats, and every region is made of whole repeats.
__aicore__ inline void markAtLeast(const Bytes& bits, const Floats& a, float least, int32_t count) {
  AscendC::CompareScalar(bits, a, least, AscendC::CMPMODE::GE, roundUp(count, kLanes));
  barrier();
}

__aicore__ inline void select(const Floats& to, const Bytes& bits, const Floats& marked,
                              float otherwise, int32_t count) {
  AscendC::Select(to, bits, marked, otherwise, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
  barrier();
}

__aicore__ inline void select(const Floats& to, const Bytes& bits, const Floats& marked,
                              const Floats& otherwise, int32_t count) {
  AscendC::Select(to, bits, marked, otherwise, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, count);
  barrier();
}

// Each value comes from `base` plus its offset, both in bytes.
__aicore__ inline void gather(const Floats& to, const Floats& from, const Ints& offsets,
                              int32_t base, int32_t count) {
  AscendC::Gather(to, from, offsets.ReinterpretCast<uint32_t>(), base, count);
  barrier();
}

// The contract's first step: NaN becomes -inf, +inf the largest float, and -0 becomes +0. The
// order in which the sort instructions put NaN and -0 is not documented.
__aicore__ inline void clean(const Floats& to, const Floats& from, const Bytes& bits,
                             int32_t count) {
  markAtLeast(bits, from, -kLargest, count);
  select(to, bits, from, kMinusInfinity, count);
  atMost(to, to, kLargest, count);
  add(to, to, 0.0F, count);
}

// Writes 0, step, 2 step and so on. The padding after `count` repeats the last, so that a gather
// stays in bounds.
__aicore__ inline void countUp(const Ints& table, int32_t count, int32_t padded, int32_t step) {
  AscendC::CreateVecIndex(table, 0, padded);
  barrier();
  atMost(table, table, count - 1, padded);
  multiply(table, table, step, padded);
}

// Extends the table's first `size` values to so many copies, each `step` above the one before.
__aicore__ inline void replicate(const Ints& table, int32_t size, int32_t copies, int32_t step) {
  for (int32_t done = 1; done < copies; done *= 2) {
    add(table[done * size], table, done * step, lesser(done, copies - done) * size);
  }
}

}  // namespace moe::ascend
