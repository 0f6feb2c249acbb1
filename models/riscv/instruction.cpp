#include "models/riscv/instruction.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/riscv/word.h"

namespace meshvp::riscv {
namespace {

constexpr unsigned major_opcode(std::uint32_t word) { return word >> 2 & 31; }

std::string operand_text(const Field& field, std::uint32_t word, std::uint64_t pc) {
  constexpr std::array kRoundings{"rne", "rtz", "rdn", "rup", "rmm", "5", "6", "dyn"};
  const std::int64_t value = field.extract(word);
  switch (field.kind) {
    case Field::Kind::kSigned: return fmt::format("{}", value);
    case Field::Kind::kUnsigned: return value < 64 ? fmt::format("{}", value) : fmt::format("{:#x}", value);
    case Field::Kind::kOffset: return fmt::format("{:#x}", pc + value);
    case Field::Kind::kRounding: return kRoundings.at(value);
    default: return std::string{register_name(field.kind, value)};
  }
}

}  // namespace

InstructionSet::InstructionSet(std::initializer_list<InstructionTable> family) {
  std::vector<InstructionTable> tables{family};
  tables.insert(tables.end(), {integer_instructions(), float_instructions(), system_instructions()});
  for (const InstructionTable table : tables) {
    for (const Instruction& row : table) by_opcode_[major_opcode(row.pattern.match)].push_back(&row);
  }
}

const Instruction* InstructionSet::decode(std::uint32_t word) const {
  for (const Instruction* row : by_opcode_[major_opcode(word)]) {
    if (row->pattern.matches(word)) return row;
  }
  return nullptr;
}

std::string InstructionSet::disassemble(std::uint32_t word, std::uint64_t pc, unsigned xlen) const {
  const std::uint32_t full = is_compressed(word) ? expand_compressed(word, xlen) : word;
  const Instruction* row = decode(full);
  if (row == nullptr)
    return is_compressed(word) ? fmt::format(".2byte {:#06x}", word & 0xffff) : fmt::format(".4byte {:#010x}", word);

  std::string text{row->name};
  if (!row->operands.empty()) text += ' ';
  for (std::string_view rest = row->operands; !rest.empty();) {
    const std::size_t length = std::min(rest.find_first_of(",()"), rest.size());
    text += length == 0 ? std::string{rest.front()} : operand_text(*find_field(rest.substr(0, length)), full, pc);
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

}  // namespace meshvp::riscv
