#pragma once

#include <string>

#include "models/riscv/instruction.h"

namespace meshvp::device {

/// Register names and helpers that every instruction's macro relies on.
std::string assembler_prelude();

/// A GNU assembler macro with the instruction's name and operands.
std::string assembler_macro(const riscv::Instruction& instruction);

}  // namespace meshvp::device
