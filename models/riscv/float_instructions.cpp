// The F extension.
#include "models/riscv/translator.h"

namespace meshvp::riscv {
namespace {

using cpu::kNegateAddend;
using cpu::kNegateProduct;
using cpu::Micro;
using cpu::SignRule;

constexpr bool kSigned = true;
constexpr bool kUnsigned = false;
constexpr Features kFloat64 = kFloatOn | kRv64;

void load(Translator& t) {
  t.emit({.code = Micro::kLoadLanes, .d = t.fd(), .a = t.rs1(), .imm = t.word()[kImm12], .scalar = true});
}

void store(Translator& t) {
  t.emit({.code = Micro::kStoreLanes, .a = t.rs1(), .b = t.fs2(), .imm = t.word()[kSimm12], .scalar = true});
}

template <Micro Code>
void arithmetic(Translator& t) {
  const cpu::Slot b = Code == Micro::kFloatSquareRoot ? cpu::kNoSlot : t.fs2();
  t.emit_rounded({.code = Code, .d = t.fd(), .a = t.fs1(), .b = b, .scalar = true});
}

template <std::int64_t Negations>
void fused(Translator& t) {
  t.emit_rounded({.code = Micro::kFloatMultiplyAdd,
                  .d = t.fd(),
                  .a = t.fs1(),
                  .b = t.fs2(),
                  .c = t.fs3(),
                  .imm = Negations,
                  .scalar = true});
}

template <SignRule Rule>
void inject_sign(Translator& t) {
  if (Rule == SignRule::kCopy && t.fs1() == t.fs2()) {
    return t.emit({.code = Micro::kLaneMove, .d = t.fd(), .a = t.fs1(), .scalar = true});
  }
  t.emit({.code = Micro::kLaneCopySign,
          .d = t.fd(),
          .a = t.fs1(),
          .b = t.fs2(),
          .imm = static_cast<int>(Rule),
          .scalar = true});
}

template <Micro Code>
void pick(Translator& t) {
  t.emit({.code = Code, .d = t.fd(), .a = t.fs1(), .b = t.fs2(), .scalar = true});
}

template <Micro Code>
void compare(Translator& t) {
  t.emit({.code = Code, .d = t.rd(), .a = t.fs1(), .b = t.fs2(), .scalar = true});
}

template <std::uint8_t Size, bool Signed>
void to_integer(Translator& t) {
  t.emit_rounded(
      {.code = Micro::kFloatToInteger, .d = t.rd(), .a = t.fs1(), .size = Size, .is_signed = Signed, .scalar = true});
}

template <std::uint8_t Size, bool Signed>
void to_float(Translator& t) {
  t.emit_rounded(
      {.code = Micro::kIntegerToFloat, .d = t.fd(), .a = t.rs1(), .size = Size, .is_signed = Signed, .scalar = true});
}

void move_out(Translator& t) { t.emit({.code = Micro::kLaneExtract, .d = t.rd(), .a = t.fs1(), .is_signed = true}); }
void move_in(Translator& t) { t.emit({.code = Micro::kLaneBroadcast, .d = t.fd(), .a = t.rs1(), .scalar = true}); }

Flow classify(Hart& hart, Word word) {
  hart.set_x(word.rd(), cpu::classify(hart.f[word.rs1()][0]));
  return Flow::kNext;
}

using I = Instruction;
// clang-format off
constexpr std::array kTable{
  I{"flw",       "............  ..... 010 ..... 0000111", "fd,imm12(rs1)",     Unit::kLoad,           load, kFloatOn},
  I{"fsw",       "....... ..... ..... 010 ..... 0100111", "fs2,simm12(rs1)",   Unit::kStore,          store, kFloatOn},
  I{"fmadd.s",   ".....00 ..... ..... ... ..... 1000011", "fd,fs1,fs2,fs3,rm", Unit::kFloat,          fused<0>, kFloatOn},
  I{"fmsub.s",   ".....00 ..... ..... ... ..... 1000111", "fd,fs1,fs2,fs3,rm", Unit::kFloat,          fused<kNegateAddend>, kFloatOn},
  I{"fnmsub.s",  ".....00 ..... ..... ... ..... 1001011", "fd,fs1,fs2,fs3,rm", Unit::kFloat,          fused<kNegateProduct>, kFloatOn},
  I{"fnmadd.s",  ".....00 ..... ..... ... ..... 1001111", "fd,fs1,fs2,fs3,rm", Unit::kFloat,          fused<kNegateProduct | kNegateAddend>, kFloatOn},
  I{"fadd.s",    "0000000 ..... ..... ... ..... 1010011", "fd,fs1,fs2,rm",     Unit::kFloat,          arithmetic<Micro::kFloatAdd>, kFloatOn},
  I{"fsub.s",    "0000100 ..... ..... ... ..... 1010011", "fd,fs1,fs2,rm",     Unit::kFloat,          arithmetic<Micro::kFloatSubtract>, kFloatOn},
  I{"fmul.s",    "0001000 ..... ..... ... ..... 1010011", "fd,fs1,fs2,rm",     Unit::kFloat,          arithmetic<Micro::kFloatMultiply>, kFloatOn},
  I{"fdiv.s",    "0001100 ..... ..... ... ..... 1010011", "fd,fs1,fs2,rm",     Unit::kFloatDivide,    arithmetic<Micro::kFloatDivide>, kFloatOn},
  I{"fsqrt.s",   "0101100 00000 ..... ... ..... 1010011", "fd,fs1,rm",         Unit::kFloatDivide,    arithmetic<Micro::kFloatSquareRoot>, kFloatOn},
  I{"fsgnj.s",   "0010000 ..... ..... 000 ..... 1010011", "fd,fs1,fs2",        Unit::kLanes,          inject_sign<SignRule::kCopy>, kFloatOn},
  I{"fsgnjn.s",  "0010000 ..... ..... 001 ..... 1010011", "fd,fs1,fs2",        Unit::kLanes,          inject_sign<SignRule::kNegate>, kFloatOn},
  I{"fsgnjx.s",  "0010000 ..... ..... 010 ..... 1010011", "fd,fs1,fs2",        Unit::kLanes,          inject_sign<SignRule::kXor>, kFloatOn},
  I{"fmin.s",    "0010100 ..... ..... 000 ..... 1010011", "fd,fs1,fs2",        Unit::kFloat,          pick<Micro::kFloatMinimum>, kFloatOn},
  I{"fmax.s",    "0010100 ..... ..... 001 ..... 1010011", "fd,fs1,fs2",        Unit::kFloat,          pick<Micro::kFloatMaximum>, kFloatOn},
  I{"feq.s",     "1010000 ..... ..... 010 ..... 1010011", "rd,fs1,fs2",        Unit::kFloatToInteger, compare<Micro::kFloatEqual>, kFloatOn},
  I{"flt.s",     "1010000 ..... ..... 001 ..... 1010011", "rd,fs1,fs2",        Unit::kFloatToInteger, compare<Micro::kFloatLess>, kFloatOn},
  I{"fle.s",     "1010000 ..... ..... 000 ..... 1010011", "rd,fs1,fs2",        Unit::kFloatToInteger, compare<Micro::kFloatLessOrEqual>, kFloatOn},
  I{"fcvt.w.s",  "1100000 00000 ..... ... ..... 1010011", "rd,fs1,rm",         Unit::kFloatToInteger, to_integer<4, kSigned>, kFloatOn},
  I{"fcvt.wu.s", "1100000 00001 ..... ... ..... 1010011", "rd,fs1,rm",         Unit::kFloatToInteger, to_integer<4, kUnsigned>, kFloatOn},
  I{"fcvt.l.s",  "1100000 00010 ..... ... ..... 1010011", "rd,fs1,rm",         Unit::kFloatToInteger, to_integer<8, kSigned>, kFloat64},
  I{"fcvt.lu.s", "1100000 00011 ..... ... ..... 1010011", "rd,fs1,rm",         Unit::kFloatToInteger, to_integer<8, kUnsigned>, kFloat64},
  I{"fcvt.s.w",  "1101000 00000 ..... ... ..... 1010011", "fd,rs1,rm",         Unit::kFloat,          to_float<4, kSigned>, kFloatOn},
  I{"fcvt.s.wu", "1101000 00001 ..... ... ..... 1010011", "fd,rs1,rm",         Unit::kFloat,          to_float<4, kUnsigned>, kFloatOn},
  I{"fcvt.s.l",  "1101000 00010 ..... ... ..... 1010011", "fd,rs1,rm",         Unit::kFloat,          to_float<8, kSigned>, kFloat64},
  I{"fcvt.s.lu", "1101000 00011 ..... ... ..... 1010011", "fd,rs1,rm",         Unit::kFloat,          to_float<8, kUnsigned>, kFloat64},
  I{"fmv.x.w",   "1110000 00000 ..... 000 ..... 1010011", "rd,fs1",            Unit::kFloatToInteger, move_out, kFloatOn},
  I{"fclass.s",  "1110000 00000 ..... 001 ..... 1010011", "rd,fs1",            Unit::kFloatToInteger, call<classify>, kFloatOn},
  I{"fmv.w.x",   "1111000 00000 ..... 000 ..... 1010011", "fd,rs1",            Unit::kLanes,          move_in, kFloatOn},
};
// clang-format on
static_assert(no_overlaps(kTable));

}  // namespace

InstructionTable float_instructions() { return kTable; }

}  // namespace meshvp::riscv
