// The C extension, as a table of the 32-bit instructions that its instructions stand for.
#include "models/riscv/instruction.h"
#include "models/riscv/word.h"

namespace meshvp::riscv {
namespace {

constexpr auto kUnsigned = Field::Kind::kUnsigned;
constexpr auto kSigned = Field::Kind::kSigned;

/// Where a register's number comes from: `base` plus some bits of the instruction.
struct Source {
  std::uint8_t base = 0;
  std::uint8_t from = 0;
  std::uint8_t width = 0;

  [[nodiscard]] constexpr unsigned number(std::uint16_t half) const {
    return base + (half >> from & ((1U << width) - 1));
  }
};
constexpr Source kZero{};
constexpr Source kRa{1};
constexpr Source kSp{2};
constexpr Source kHigh{0, 7, 5};
constexpr Source kLow{0, 2, 5};
constexpr Source kHigh3{8, 7, 3};
constexpr Source kLow3{8, 2, 3};

constexpr Field kSmall{"", kSigned, {{{12, 1, 5}, {2, 5}}}};
constexpr Field kCount{"", kUnsigned, {{{12, 1, 5}, {2, 5}}}};
constexpr Field kStackAddress{"", kUnsigned, {{{7, 4, 6}, {11, 2, 4}, {5, 1, 3}, {6, 1, 2}}}};
constexpr Field kStackStep{"", kSigned, {{{12, 1, 9}, {3, 2, 7}, {5, 1, 6}, {2, 1, 5}, {6, 1, 4}}}};
constexpr Field kWord{"", kUnsigned, {{{5, 1, 6}, {10, 3, 3}, {6, 1, 2}}}};
constexpr Field kDouble{"", kUnsigned, {{{5, 2, 6}, {10, 3, 3}}}};
constexpr Field kLoadWord{"", kUnsigned, {{{2, 2, 6}, {12, 1, 5}, {4, 3, 2}}}};
constexpr Field kLoadDouble{"", kUnsigned, {{{2, 3, 6}, {12, 1, 5}, {5, 2, 3}}}};
constexpr Field kStoreWord{"", kUnsigned, {{{7, 2, 6}, {9, 4, 2}}}};
constexpr Field kStoreDouble{"", kUnsigned, {{{7, 3, 6}, {10, 3, 3}}}};
constexpr Field kNear{"", kSigned, {{{12, 1, 8}, {5, 2, 6}, {2, 1, 5}, {10, 2, 3}, {3, 2, 1}}}};
constexpr Field kFar{
    "", kSigned, {{{12, 1, 11}, {8, 1, 10}, {9, 2, 8}, {6, 1, 7}, {7, 1, 6}, {2, 1, 5}, {11, 1, 4}, {3, 3, 1}}}};

struct Expansion {
  Pattern pattern;
  unsigned only_xlen;  ///< Or 0 for both widths.
  std::uint32_t word;  ///< Without its operands; 0 marks a reserved encoding.
  Source rd = kZero;
  Source rs1 = kZero;
  Source rs2 = kZero;
  const Field* immediate = nullptr;
  const Field* placed_as = nullptr;
};

// The first row that matches decides.
constexpr std::array kExpansions{
    Expansion{"000 00000000 ... 00", 0, 0},
    Expansion{"000 ........ ... 00", 0, 0x0013, kLow3, kSp, kZero, &kStackAddress, &kImm12},   // c.addi4spn
    Expansion{"010 ... ... .. ... 00", 0, 0x2003, kLow3, kHigh3, kZero, &kWord, &kImm12},      // c.lw
    Expansion{"011 ... ... .. ... 00", 32, 0x2007, kLow3, kHigh3, kZero, &kWord, &kImm12},     // c.flw
    Expansion{"011 ... ... .. ... 00", 64, 0x3003, kLow3, kHigh3, kZero, &kDouble, &kImm12},   // c.ld
    Expansion{"110 ... ... .. ... 00", 0, 0x2023, kZero, kHigh3, kLow3, &kWord, &kSimm12},     // c.sw
    Expansion{"111 ... ... .. ... 00", 32, 0x2027, kZero, kHigh3, kLow3, &kWord, &kSimm12},    // c.fsw
    Expansion{"111 ... ... .. ... 00", 64, 0x3023, kZero, kHigh3, kLow3, &kDouble, &kSimm12},  // c.sd
    Expansion{"000 . ..... ..... 01", 0, 0x0013, kHigh, kHigh, kZero, &kSmall, &kImm12},       // c.addi
    Expansion{"001 ........... 01", 32, 0x006f, kRa, kZero, kZero, &kFar, &kJump},             // c.jal
    Expansion{"001 . 00000 ..... 01", 64, 0},
    Expansion{"001 . ..... ..... 01", 64, 0x001b, kHigh, kHigh, kZero, &kSmall, &kImm12},  // c.addiw
    Expansion{"010 . ..... ..... 01", 0, 0x0013, kHigh, kZero, kZero, &kSmall, &kImm12},   // c.li
    Expansion{"011 0 ..... 00000 01", 0, 0},
    Expansion{"011 . 00010 ..... 01", 0, 0x0013, kSp, kSp, kZero, &kStackStep, &kImm12},          // c.addi16sp
    Expansion{"011 . ..... ..... 01", 0, 0x0037, kHigh, kZero, kZero, &kSmall, &kImm20},          // c.lui
    Expansion{"100 . 00 ... ..... 01", 0, 0x5013, kHigh3, kHigh3, kZero, &kCount, &kShamt6},      // c.srli
    Expansion{"100 . 01 ... ..... 01", 0, 0x40005013, kHigh3, kHigh3, kZero, &kCount, &kShamt6},  // c.srai
    Expansion{"100 . 10 ... ..... 01", 0, 0x7013, kHigh3, kHigh3, kZero, &kSmall, &kImm12},       // c.andi
    Expansion{"100 0 11 ... 00 ... 01", 0, 0x40000033, kHigh3, kHigh3, kLow3},                    // c.sub
    Expansion{"100 0 11 ... 01 ... 01", 0, 0x4033, kHigh3, kHigh3, kLow3},                        // c.xor
    Expansion{"100 0 11 ... 10 ... 01", 0, 0x6033, kHigh3, kHigh3, kLow3},                        // c.or
    Expansion{"100 0 11 ... 11 ... 01", 0, 0x7033, kHigh3, kHigh3, kLow3},                        // c.and
    Expansion{"100 1 11 ... 00 ... 01", 64, 0x4000003b, kHigh3, kHigh3, kLow3},                   // c.subw
    Expansion{"100 1 11 ... 01 ... 01", 64, 0x003b, kHigh3, kHigh3, kLow3},                       // c.addw
    Expansion{"101 ........... 01", 0, 0x006f, kZero, kZero, kZero, &kFar, &kJump},               // c.j
    Expansion{"110 ... ... ..... 01", 0, 0x0063, kZero, kHigh3, kZero, &kNear, &kBranch},         // c.beqz
    Expansion{"111 ... ... ..... 01", 0, 0x1063, kZero, kHigh3, kZero, &kNear, &kBranch},         // c.bnez
    Expansion{"000 . ..... ..... 10", 0, 0x1013, kHigh, kHigh, kZero, &kCount, &kShamt6},         // c.slli
    Expansion{"010 . 00000 ..... 10", 0, 0},
    Expansion{"010 . ..... ..... 10", 0, 0x2003, kHigh, kSp, kZero, &kLoadWord, &kImm12},   // c.lwsp
    Expansion{"011 . ..... ..... 10", 32, 0x2007, kHigh, kSp, kZero, &kLoadWord, &kImm12},  // c.flwsp
    Expansion{"011 . 00000 ..... 10", 64, 0},
    Expansion{"011 . ..... ..... 10", 64, 0x3003, kHigh, kSp, kZero, &kLoadDouble, &kImm12},  // c.ldsp
    Expansion{"100 0 00000 00000 10", 0, 0},
    Expansion{"100 0 ..... 00000 10", 0, 0x0067, kZero, kHigh},                               // c.jr
    Expansion{"100 0 ..... ..... 10", 0, 0x0033, kHigh, kZero, kLow},                         // c.mv
    Expansion{"100 1 00000 00000 10", 0, 0x00100073},                                         // c.ebreak
    Expansion{"100 1 ..... 00000 10", 0, 0x0067, kRa, kHigh},                                 // c.jalr
    Expansion{"100 1 ..... ..... 10", 0, 0x0033, kHigh, kHigh, kLow},                         // c.add
    Expansion{"110 ...... ..... 10", 0, 0x2023, kZero, kSp, kLow, &kStoreWord, &kSimm12},     // c.swsp
    Expansion{"111 ...... ..... 10", 32, 0x2027, kZero, kSp, kLow, &kStoreWord, &kSimm12},    // c.fswsp
    Expansion{"111 ...... ..... 10", 64, 0x3023, kZero, kSp, kLow, &kStoreDouble, &kSimm12},  // c.sdsp
};

}  // namespace

std::uint32_t expand_compressed(std::uint16_t half, unsigned xlen) {
  for (const Expansion& row : kExpansions) {
    if (!row.pattern.matches(half) || (row.only_xlen != 0 && row.only_xlen != xlen)) continue;
    const std::uint32_t immediate = row.immediate != nullptr ? row.placed_as->place(row.immediate->extract(half)) : 0;
    return row.word | immediate | kRd.place(row.rd.number(half)) | kRs1.place(row.rs1.number(half)) |
           kRs2.place(row.rs2.number(half));
  }
  return 0;
}

}  // namespace meshvp::riscv
