#include "models/et/packed_arithmetic.h"
#include "models/et/packed_lowering.h"
#include "models/et/transcendental.h"

namespace meshvp::et {
namespace {

using cpu::Flow, cpu::Micro, cpu::SignRule, cpu::kNegateAddend, cpu::kNegateProduct;
using riscv::call, riscv::kFloatOn, riscv::Translator, riscv::trap, riscv::Unit, riscv::Word;
using enum cpu::Micro;

template <Micro kCode>
void rounded(Translator& t) {
  t.emit_rounded(on_lanes(t, kCode));
}

template <std::int64_t kNegate>
void fused(Translator& t) {
  cpu::MicroOp op = on_lanes(t, kFloatMultiplyAdd);
  op.c = t.fs3();
  op.imm = kNegate;
  t.emit_rounded(op);
}

template <SignRule kRule>
void copy_sign(Translator& t) {
  cpu::MicroOp op = on_lanes(t, kLaneCopySign);
  op.imm = static_cast<std::int64_t>(kRule);
  t.emit(op);
}

template <Micro kCode, bool kSigned>
void convert(Translator& t) {
  t.emit_rounded({.code = kCode, .d = t.fd(), .a = t.fs1(), .size = 4, .is_signed = kSigned, .mask = mask_slot(t)});
}

Flow apply_rounded(PackedFunction* function, MinionHart& hart, Word word, std::optional<cpu::Rounding> rounding) {
  if (!rounding) return hart.illegal(word);
  hart.float_flags |= function(hart.f[word.rd()].data(), hart.f[word.rs1()].data(), hart.m[0], *rounding);
  return Flow::kNext;
}

template <PackedFunction* kFunction>
Flow apply(MinionHart& hart, Word word) {
  return apply_rounded(kFunction, hart, word, cpu::Rounding::kNearestEven);
}

template <auto kFunction>
Flow approximate(MinionHart& hart, Word word) {
  kFunction(hart.f[word.rd()], hart.f[word.rs1()], hart.m[0], hart.float_flags);
  return Flow::kNext;
}

Flow convert_to_half(MinionHart& hart, Word word) {
  return apply_rounded(single_to_half, hart, word, hart.rounding_for());
}

Flow round_lanes(MinionHart& hart, Word word) {
  return apply_rounded(round_to_integral, hart, word, hart.rounding_for(word[riscv::kRm]));
}

constexpr auto kTable = std::to_array<riscv::Instruction>({
    {"fcvt.pw.ps", {0xc000007b, 0xfff0007f}, "fd,fs1,rm", Unit::kFloat, convert<kFloatToInteger, true>, kFloatOn},
    {"fcvt.pwu.ps", {0xc010007b, 0xfff0007f}, "fd,fs1,rm", Unit::kFloat, convert<kFloatToInteger, false>, kFloatOn},
    {"fcvt.ps.pw", {0xd000007b, 0xfff0007f}, "fd,fs1,rm", Unit::kFloat, convert<kIntegerToFloat, true>, kFloatOn},
    {"fcvt.ps.pwu", {0xd010007b, 0xfff0007f}, "fd,fs1,rm", Unit::kFloat, convert<kIntegerToFloat, false>, kFloatOn},
    {"fcvt.ps.f16", {0xd0a0007b, 0xfff0707f}, "fd,fs1", Unit::kFloat, on_vectors<apply<half_to_single>>, kFloatOn},
    {"fcvt.f16.ps", {0xd890007b, 0xfff0707f}, "fd,fs1", Unit::kFloat, call<convert_to_half>, kFloatOn},
    {"fmadd.ps", {0x0000005b, 0x0600007f}, "fd,fs1,fs2,fs3,rm", Unit::kFloat, fused<0>, kFloatOn},
    {"fmsub.ps", {0x0200005b, 0x0600007f}, "fd,fs1,fs2,fs3,rm", Unit::kFloat, fused<kNegateAddend>, kFloatOn},
    {"fnmsub.ps", {0x0400005b, 0x0600007f}, "fd,fs1,fs2,fs3,rm", Unit::kFloat, fused<kNegateProduct>, kFloatOn},
    {"fnmadd.ps",
     {0x0600005b, 0x0600007f},
     "fd,fs1,fs2,fs3,rm",
     Unit::kFloat,
     fused<kNegateProduct | kNegateAddend>,
     kFloatOn},
    {"fadd.ps", {0x0000007b, 0xfe00007f}, "fd,fs1,fs2,rm", Unit::kFloat, rounded<kFloatAdd>, kFloatOn},
    {"fsub.ps", {0x0800007b, 0xfe00007f}, "fd,fs1,fs2,rm", Unit::kFloat, rounded<kFloatSubtract>, kFloatOn},
    {"fmul.ps", {0x1000007b, 0xfe00007f}, "fd,fs1,fs2,rm", Unit::kFloat, rounded<kFloatMultiply>, kFloatOn},
    {"fdiv.ps", {0x1800007b, 0xfe00007f}, "fd,fs1,fs2,rm", Unit::kSystem, trap<kEmulate>},
    {"fsgnj.ps", {0x2000007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, copy_sign<SignRule::kCopy>, kFloatOn},
    {"fsgnjn.ps", {0x2000107b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, copy_sign<SignRule::kNegate>, kFloatOn},
    {"fsgnjx.ps", {0x2000207b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, copy_sign<SignRule::kXor>, kFloatOn},
    {"fmin.ps", {0x2800007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kFloat, lanes<kFloatMinimum>, kFloatOn},
    {"fmax.ps", {0x2800107b, 0xfe00707f}, "fd,fs1,fs2", Unit::kFloat, lanes<kFloatMaximum>, kFloatOn},
    {"fle.ps", {0xa000007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kFloat, lanes<kFloatLessOrEqual>, kFloatOn},
    {"flt.ps", {0xa000107b, 0xfe00707f}, "fd,fs1,fs2", Unit::kFloat, lanes<kFloatLess>, kFloatOn},
    {"feq.ps", {0xa000207b, 0xfe00707f}, "fd,fs1,fs2", Unit::kFloat, lanes<kFloatEqual>, kFloatOn},
    {"flem.ps", {0xa000407b, 0xfe007c7f}, "md,fs1,fs2", Unit::kFloat, compare_to_mask<kFloatLessOrEqual>, kFloatOn},
    {"fltm.ps", {0xa000507b, 0xfe007c7f}, "md,fs1,fs2", Unit::kFloat, compare_to_mask<kFloatLess>, kFloatOn},
    {"feqm.ps", {0xa000607b, 0xfe007c7f}, "md,fs1,fs2", Unit::kFloat, compare_to_mask<kFloatEqual>, kFloatOn},
    {"fsqrt.ps", {0x5800007b, 0xfff0707f}, "fd,fs1", Unit::kSystem, trap<kEmulate>},
    {"ffrc.ps", {0x5820007b, 0xfff0707f}, "fd,fs1", Unit::kFloat, on_vectors<apply<fractional_part>>, kFloatOn},
    {"fclass.ps", {0xe000107b, 0xfff0707f}, "fd,fs1", Unit::kLanes, on_vectors<map_lanes<cpu::classify>>, kFloatOn},
    {"fround.ps", {0x5810007b, 0xfff0007f}, "fd,fs1,rm", Unit::kFloat, call<round_lanes>, kFloatOn},
    {"flog.ps",
     {0x5830007b, 0xfff0707f},
     "fd,fs1",
     Unit::kTranscendental,
     on_vectors<approximate<logarithm>>,
     kFloatOn},
    {"fexp.ps",
     {0x5840007b, 0xfff0707f},
     "fd,fs1",
     Unit::kTranscendental,
     on_vectors<approximate<exponential>>,
     kFloatOn},
    {"fsin.ps", {0x5860007b, 0xfff0707f}, "fd,fs1", Unit::kSystem, trap<kEmulate>},
    {"frcp.ps",
     {0x5870007b, 0xfff0707f},
     "fd,fs1",
     Unit::kTranscendental,
     on_vectors<approximate<reciprocal>>,
     kFloatOn},
    {"frsq.ps", {0x5880007b, 0xfff0707f}, "fd,fs1", Unit::kSystem, trap<kEmulate>},
});
static_assert(no_overlaps(kTable));

}  // namespace

riscv::InstructionTable packed_float_instructions() { return kTable; }

}  // namespace meshvp::et
