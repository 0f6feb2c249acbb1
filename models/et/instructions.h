// The minion's instruction set.
#pragma once

#include <span>

#include "models/riscv/instruction.h"

namespace meshvp::et {

/// The tables of every instruction that the minion adds to RISC-V, which no stock assembler knows.
std::span<const riscv::InstructionTable> extension_tables();

const riscv::InstructionSet& minion_instructions();

}  // namespace meshvp::et
