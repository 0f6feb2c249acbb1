// The portable back end, which also defines what every micro-operation means.
#pragma once

#include <span>

#include "models/cpu/micro_op.h"

namespace meshvp::cpu {

/// Runs one operation that is not a control one. Unless it gives kNext, the core's PC and budget are final.
Flow execute(Core& core, const MicroOp& op);

/// Runs a block until control leaves it.
Flow interpret(Core& core, std::span<const MicroOp> ops);

}  // namespace meshvp::cpu
