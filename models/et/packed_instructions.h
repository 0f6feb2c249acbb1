// The minion's instructions on vector and mask registers.
#pragma once

#include "models/riscv/instruction.h"

namespace meshvp::et {

riscv::InstructionTable packed_float_instructions();
riscv::InstructionTable packed_integer_instructions();  ///< With moves and masks.
riscv::InstructionTable packed_memory_instructions();
riscv::InstructionTable graphics_instructions();

}  // namespace meshvp::et
