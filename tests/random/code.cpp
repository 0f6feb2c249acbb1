#include "tests/random/code.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <unordered_map>

#include "models/et/instructions.h"

namespace meshvp::test {

std::vector<const riscv::Instruction*> table_rows(bool with_extensions) {
  std::vector tables{riscv::integer_instructions(), riscv::float_instructions(), riscv::system_instructions()};
  if (with_extensions) tables.insert(tables.end(), et::extension_tables().begin(), et::extension_tables().end());
  std::vector<const riscv::Instruction*> rows;
  for (const riscv::InstructionTable table : tables) {
    for (const riscv::Instruction& row : table) rows.push_back(&row);
  }
  return rows;
}

std::vector<const riscv::Field*> fields_of(const riscv::Instruction& row) {
  std::vector<const riscv::Field*> fields;
  for (std::size_t start = 0; start < row.operands.size();) {
    const std::size_t end = std::min(row.operands.find_first_of(",()", start), row.operands.size());
    if (end > start) fields.push_back(riscv::find_field(row.operands.substr(start, end - start)));
    start = end + 1;
  }
  return fields;
}

std::uint32_t encode(std::string_view name, Operands operands) {
  struct Form {
    std::uint32_t match;
    std::vector<const riscv::Field*> fields;
  };
  static const auto kForms = [] {
    std::unordered_map<std::string_view, Form> forms;
    for (const riscv::Instruction* row : table_rows(true)) forms[row->name] = {row->pattern.match, fields_of(*row)};
    return forms;
  }();

  const Form& form = kForms.at(name);
  assert(operands.size() == form.fields.size());
  std::uint32_t word = form.match;
  auto field = form.fields.begin();
  for (const std::int64_t operand : operands) {
    word |= (*field)->place(operand);
    assert((*field)->extract(word) == operand);
    ++field;
  }
  return word;
}

void Code::put(std::uint32_t word) {
  for (int byte = 0; byte < length_of(word); ++byte) bytes_ += static_cast<char>(word >> 8 * byte);
}

void Code::set(unsigned reg, std::uint64_t value) {
  constexpr int kPiece = 11;  // The most that an immediate holds without turning negative.
  int shift = (static_cast<int>(std::bit_width(value | 1)) - 1) / kPiece * kPiece;
  put("addi", {reg, 0, static_cast<std::int64_t>(value >> shift)});
  while ((shift -= kPiece) >= 0) {
    put("slli", {reg, reg, kPiece});
    put("ori", {reg, reg, static_cast<std::int64_t>(value >> shift) % (1 << kPiece)});
  }
}

void Code::add(unsigned reg, int amount) {
  put("addi", {reg, reg, amount / 2});
  put("addi", {reg, reg, amount - amount / 2});
}

void Code::point_past_next(unsigned csr, unsigned scratch) {
  put("auipc", {scratch, 0});
  put("addi", {scratch, scratch, 16});
  write_csr(csr, scratch);
}

void Code::repeat(unsigned counter, unsigned times, const Code& body) {
  constexpr int kBranchReach = 4096;
  if (times == 1) return put(body);
  set(counter, times);
  const int start = size();
  put(body);
  put("addi", {counter, counter, -1});
  if (size() - start <= kBranchReach) return put("bne", {counter, 0, start - size()});
  put("beq", {counter, 0, 8});
  put("jal", {0, start - size()});
}

}  // namespace meshvp::test
