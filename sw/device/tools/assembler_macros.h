#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace meshvp::device {

/// Register names and helpers that every instruction's macro relies on.
std::string assembler_prelude();

/// A GNU assembler macro for one instruction. `operands` is its syntax, such as "fd,imm12(rs1)".
/// Throws std::invalid_argument for an operand that it does not know.
std::string assembler_macro(std::string_view mnemonic, std::uint32_t match, std::string_view operands);

}  // namespace meshvp::device
