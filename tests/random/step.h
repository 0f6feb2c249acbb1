// Making any instruction word safe to run.
#pragma once

#include <optional>

#include "tests/random/case.h"

namespace meshvp::test {

/// Surrounds `word` with code that keeps its accesses in the frame and its jumps in the step, and that undoes its
/// writes to CSRs. Gives nothing if that cannot be done, or if the vendor's emulator is known to get the word wrong.
std::optional<Step> make_step(std::uint32_t word, const Setting& setting, bool any_mode, Random& random);

}  // namespace meshvp::test
