#include "sw/device/tools/assembler_macros.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace meshvp::device {
namespace {

constexpr std::array kIntegerNames{"zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
                                   "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
                                   "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};
constexpr std::array kFloatNames{"ft0", "ft1", "ft2", "ft3", "ft4",  "ft5",  "ft6", "ft7", "fs0",  "fs1", "fa0",
                                 "fa1", "fa2", "fa3", "fa4", "fa5",  "fa6",  "fa7", "fs2", "fs3",  "fs4", "fs5",
                                 "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"};
constexpr std::array kRoundingNames{"rne", "rtz", "rdn", "rup", "rmm"};
constexpr unsigned kMaskRegisters = 8;

// Each macro builds its word in .Let_word. A name of some kind is looked up as the symbol .Let_KIND_NAME.
constexpr std::string_view kHelpers = R"(.macro et_name kind, shift, name
  .ifndef ".Let_\kind\()_\name"
    .error "expected \kind operand, found '\name'"
    .exitm
  .endif
  .set .Let_word, .Let_word | (".Let_\kind\()_\name" << \shift)
.endm
.macro et_range value, least, most
  .if (\value) < \least || (\value) > \most
    .error "\value is not between \least and \most"
  .endif
.endm
.macro et_bits value, low, count, shift
  .set .Let_word, .Let_word | ((((\value) >> \low) & ((1 << \count) - 1)) << \shift)
.endm
.set .Let_rounding_dyn, 7
)";

/// How one operand goes into the word; `{0}` stands for its text.
struct Operand {
  std::string_view syntax;
  std::string_view code;
};

constexpr std::array kOperands{
    Operand{"rd", "et_name integer, 7, {0}"},
    Operand{"rs1", "et_name integer, 15, {0}"},
    Operand{"rs2", "et_name integer, 20, {0}"},
    Operand{"fd", "et_name float, 7, {0}"},
    Operand{"fs1", "et_name float, 15, {0}"},
    Operand{"fs2", "et_name float, 20, {0}"},
    Operand{"fs3", "et_name float, 27, {0}"},
    Operand{"md", "et_name mask, 7, {0}"},
    Operand{"ms1", "et_name mask, 15, {0}"},
    Operand{"ms2", "et_name mask, 20, {0}"},
    Operand{"rm", "et_name rounding, 12, {0}"},
    Operand{"(rs1)", "et_name base, 15, {0}"},
    // "f1(a0)" is read as a call of the macro that ends in "f1", with the argument "(a0)".
    Operand{"fs1(rs2)", "et_float_index_{0}"},
    Operand{"rs1(rs2)", "et_integer_index_{0}"},
    Operand{"shamt", "et_range {0}, 0, 31; et_bits {0}, 0, 5, 20"},
    Operand{"lane", "et_range {0}, 0, 7; et_bits {0}, 0, 3, 20"},
    Operand{"sel4", "et_range {0}, 0, 15; et_bits {0}, 0, 2, 18; et_bits {0}, 2, 2, 23"},
    Operand{"imm8", "et_range {0}, 0, 255; et_bits {0}, 0, 3, 12; et_bits {0}, 3, 5, 20"},
    Operand{"imm10", "et_range {0}, -512, 1023; et_bits {0}, 0, 5, 20; et_bits {0}, 5, 5, 27"},
    Operand{"imm20", "et_range {0}, -524288, 1048575; et_bits {0}, 0, 20, 12"},
};

std::string register_symbols(std::string_view kind, std::string_view name, unsigned number) {
  std::string text = fmt::format(".set .Let_{}_{}, {}\n", kind, name, number);
  text += fmt::format(".macro et_{}_index_{} base\n  et_bits {}, 0, 5, 15; et_name base, 20, \\base\n.endm\n", kind,
                      name, number);
  if (kind == "integer") {
    text += fmt::format(".set \".Let_base_({0})\", {1}\n.set \".Let_base_0({0})\", {1}\n", name, number);
  }
  return text;
}

}  // namespace

std::string assembler_prelude() {
  std::string text{kHelpers};
  for (unsigned number = 0; number < kIntegerNames.size(); ++number) {
    text += register_symbols("integer", fmt::format("x{}", number), number);
    text += register_symbols("integer", kIntegerNames.at(number), number);
    text += register_symbols("float", fmt::format("f{}", number), number);
    text += register_symbols("float", kFloatNames.at(number), number);
  }
  text += register_symbols("integer", "fp", 8);
  for (unsigned number = 0; number < kMaskRegisters; ++number) {
    text += fmt::format(".set .Let_mask_m{0}, {0}\n", number);
  }
  for (unsigned number = 0; number < kRoundingNames.size(); ++number) {
    text += fmt::format(".set .Let_rounding_{}, {}\n", kRoundingNames.at(number), number);
  }
  return text;
}

std::string assembler_macro(std::string_view mnemonic, std::uint32_t match, std::string_view operands) {
  // The assembler's own load and store formats parse offsets and relocations.
  if (operands.ends_with("imm12(rs1)")) {
    return fmt::format(".macro {} data:req, address:vararg\n  .insn {} {:#x}, {}, \\data, \\address\n.endm\n", mnemonic,
                       operands.ends_with("simm12(rs1)") ? 's' : 'i', match & 0x7FU, match >> 12U & 7U);
  }

  std::string parameters;
  std::string body;
  for (unsigned index = 0; !operands.empty(); ++index) {
    const std::string_view syntax = operands.substr(0, operands.find(','));
    operands.remove_prefix(std::min(operands.size(), syntax.size() + 1));
    const auto* operand = std::ranges::find(kOperands, syntax, &Operand::syntax);
    if (operand == kOperands.end()) {
      throw std::invalid_argument(fmt::format("{} has the unknown operand '{}'", mnemonic, syntax));
    }
    parameters += fmt::format("{} p{}{}", index == 0 ? "" : ",", index, syntax == "rm" ? "=dyn" : ":req");
    body += fmt::format("  {}\n", fmt::format(fmt::runtime(operand->code), fmt::format("\\p{}", index)));
  }
  return fmt::format(".macro {}{}\n  .set .Let_word, {:#010x}\n{}  .4byte .Let_word\n.endm\n", mnemonic, parameters,
                     match, body);
}

}  // namespace meshvp::device
