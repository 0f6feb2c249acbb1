// The operand fields of 32-bit instruction words.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace meshvp::riscv {

/// An operand, as the `operands` text of an instruction table names it.
struct Field {
  enum class Kind : std::uint8_t { kInteger, kFloat, kMask, kUnsigned, kSigned, kOffset, kRounding };
  /// `width` bits that start at `from` in the word and at `to` in the value.
  struct Piece {
    std::uint8_t from;
    std::uint8_t width;
    std::uint8_t to = 0;
  };

  std::string_view name;
  Kind kind;
  std::array<Piece, 8> pieces;  ///< The most significant comes first.

  [[nodiscard]] constexpr std::int64_t extract(std::uint32_t word) const {
    std::int64_t value = 0;
    for (const Piece& piece : pieces) value |= std::int64_t{word >> piece.from & ((1U << piece.width) - 1)} << piece.to;
    const int unused = 64 - pieces[0].to - pieces[0].width;
    return kind == Kind::kSigned || kind == Kind::kOffset ? value << unused >> unused : value;
  }

  [[nodiscard]] constexpr std::uint32_t place(std::int64_t value) const {
    std::uint32_t word = 0;
    for (const Piece& piece : pieces) {
      word |= (static_cast<std::uint32_t>(value >> piece.to) & ((1U << piece.width) - 1)) << piece.from;
    }
    return word;
  }
};

inline constexpr Field kRd{"rd", Field::Kind::kInteger, {{{7, 5}}}};
inline constexpr Field kRs1{"rs1", Field::Kind::kInteger, {{{15, 5}}}};
inline constexpr Field kRs2{"rs2", Field::Kind::kInteger, {{{20, 5}}}};
inline constexpr Field kFd{"fd", Field::Kind::kFloat, {{{7, 5}}}};
inline constexpr Field kFs1{"fs1", Field::Kind::kFloat, {{{15, 5}}}};
inline constexpr Field kFs2{"fs2", Field::Kind::kFloat, {{{20, 5}}}};
inline constexpr Field kFs3{"fs3", Field::Kind::kFloat, {{{27, 5}}}};
inline constexpr Field kRm{"rm", Field::Kind::kRounding, {{{12, 3}}}};
inline constexpr Field kImm12{"imm12", Field::Kind::kSigned, {{{20, 12}}}};
inline constexpr Field kSimm12{"simm12", Field::Kind::kSigned, {{{25, 7, 5}, {7, 5}}}};
inline constexpr Field kImm20{"imm20", Field::Kind::kUnsigned, {{{12, 20}}}};
inline constexpr Field kShamt{"shamt", Field::Kind::kUnsigned, {{{20, 5}}}};
inline constexpr Field kShamt6{"shamt6", Field::Kind::kUnsigned, {{{20, 6}}}};
inline constexpr Field kBranch{"branch", Field::Kind::kOffset, {{{31, 1, 12}, {7, 1, 11}, {25, 6, 5}, {8, 4, 1}}}};
inline constexpr Field kJump{"jump", Field::Kind::kOffset, {{{31, 1, 20}, {12, 8, 12}, {20, 1, 11}, {21, 10, 1}}}};
inline constexpr Field kCsr{"csr", Field::Kind::kUnsigned, {{{20, 12}}}};
inline constexpr Field kZimm{"zimm", Field::Kind::kUnsigned, {{{15, 5}}}};
// Those of vector extensions with mask registers.
inline constexpr Field kMd{"md", Field::Kind::kMask, {{{7, 3}}}};
inline constexpr Field kMs1{"ms1", Field::Kind::kMask, {{{15, 3}}}};
inline constexpr Field kMs2{"ms2", Field::Kind::kMask, {{{20, 3}}}};
inline constexpr Field kLane{"lane", Field::Kind::kUnsigned, {{{20, 3}}}};
inline constexpr Field kImm10{"imm10", Field::Kind::kSigned, {{{27, 5, 5}, {20, 5}}}};
inline constexpr Field kImm8{"imm8", Field::Kind::kUnsigned, {{{20, 5, 3}, {12, 3}}}};
inline constexpr Field kSel4{"sel4", Field::Kind::kUnsigned, {{{23, 2, 2}, {18, 2}}}};

/// The field called `name`, or null.
const Field* find_field(std::string_view name);

/// The ABI name of a register of kind kInteger, kFloat or kMask.
std::string_view register_name(Field::Kind kind, unsigned number);

struct Word {
  std::uint32_t bits;

  [[nodiscard]] constexpr std::int64_t operator[](const Field& field) const { return field.extract(bits); }
  // Spelt out, since helpers decode these on every execution.
  [[nodiscard]] constexpr unsigned rd() const { return bits >> 7 & 31; }
  [[nodiscard]] constexpr unsigned rs1() const { return bits >> 15 & 31; }
  [[nodiscard]] constexpr unsigned rs2() const { return bits >> 20 & 31; }
};

}  // namespace meshvp::riscv
