#pragma once

#include <string>
#include <vector>

#include "ptx/program.h"

namespace stand_in {

// What an opcode computes within one lane, such as "mul.wide" with its one type, or "cvt.rn" with
// its two. Empty if it is unknown. Approximate, flushing and contractible forms are unknown on
// purpose, since their bits are the chip's choice. The one exception is the reciprocal's estimate.
Compute operation(const std::string& name, const std::vector<Type>& types);

// mov of two registers into one of twice their size.
Compute packing(Type type);

// The new value in memory, from the old one and the operands: "add", "cas" and so on.
Compute atomicOperation(const std::string& name, Type type);

}  // namespace stand_in
