#pragma once

#include <vector>

#include "ptx/program.h"

namespace stand_in {

// Performs a shuffle, vote, match or reduction among some lanes, which have all arrived at it.
void performCollective(const Instruction& instruction, Mask lanes, std::vector<Lanes>& registers);

}  // namespace stand_in
