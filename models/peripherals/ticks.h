#pragma once

#include <cstdint>

#include "models/core/clock.h"

namespace meshvp {

/// What a counter of `clock`'s edges, started at time 0, holds at `time`.
inline std::uint64_t ticks_at(const Clock& clock, Time time) { return clock.cycle_at(time + Time{1}).count - 1; }

}  // namespace meshvp
