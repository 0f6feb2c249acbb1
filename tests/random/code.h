// An assembler that takes its encodings from the instruction tables.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "models/riscv/instruction.h"
#include "models/riscv/word.h"

namespace meshvp::test {

/// The standard rows, then those that the minion adds.
std::vector<const riscv::Instruction*> table_rows(bool with_extensions);

/// In the order in which they are written.
std::vector<const riscv::Field*> fields_of(const riscv::Instruction& row);

using Operands = std::initializer_list<std::int64_t>;

std::uint32_t encode(std::string_view name, Operands operands);

constexpr int length_of(std::uint32_t word) { return riscv::is_compressed(word) ? 2 : 4; }

/// Position-independent machine code.
class Code {
 public:
  void put(std::uint32_t word);
  void put(std::string_view name, Operands operands = {}) { put(encode(name, operands)); }
  void put(const Code& code) { bytes_ += code.bytes_; }
  /// Adds zeros, which are illegal instructions.
  void pad_to(int size) { bytes_.resize(size); }

  void set(unsigned reg, std::uint64_t value);
  /// Takes any amount whose halves fit an immediate.
  void add(unsigned reg, int amount);
  void read_csr(unsigned reg, unsigned csr) { put("csrrs", {reg, csr, 0}); }
  void write_csr(unsigned csr, unsigned reg) { put("csrrw", {0, csr, reg}); }
  /// Points `csr` just past the 32-bit instruction that is put next.
  void point_past_next(unsigned csr, unsigned scratch);
  /// Runs `body` that many times, counting down in `counter`.
  void repeat(unsigned counter, unsigned times, const Code& body);

  [[nodiscard]] int size() const { return static_cast<int>(bytes_.size()); }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace meshvp::test
