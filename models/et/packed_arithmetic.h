// The minion's own operations on eight floats. None depends on the host's rounding mode or touches the host's flags.
#pragma once

#include <cstdint>

#include "models/cpu/soft_float.h"

namespace meshvp::et {

/// Writes the lanes of `result` that `mask` selects, and returns the flags that those lanes raise.
using PackedFunction = std::uint32_t(std::uint32_t* result, const std::uint32_t* source, unsigned mask,
                                     cpu::Rounding rounding);

PackedFunction half_to_single;
PackedFunction single_to_half;
PackedFunction round_to_integral;
PackedFunction fractional_part;

}  // namespace meshvp::et
