#pragma once

#include <optional>
#include <string>

#include "ptx/program.h"

namespace stand_in {

// The type that a word such as "u32" or "pred" names, if it names one.
std::optional<Type> typeNamed(const std::string& word);

// An instruction with no operands yet, or nothing if the opcode is unknown or not on this target.
std::optional<Instruction> decode(const std::string& opcode, int target);

}  // namespace stand_in
