// The meaning of the micro-operations on lanes.
#pragma once

#include "models/cpu/micro_op.h"

namespace meshvp::cpu {

/// Integer and float arithmetic, and moves.
void compute_lanes(Core& core, const MicroOp& op);

/// Loads and stores at `address`.
Flow access_lanes(Core& core, const MicroOp& op, std::uint64_t address);

}  // namespace meshvp::cpu
