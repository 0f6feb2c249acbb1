#include "models/et/packed_lowering.h"

namespace meshvp::et {
namespace {

using cpu::Flow, cpu::Micro, cpu::Slot;
using riscv::call, riscv::kFloatOn, riscv::Translator, riscv::trap, riscv::Unit, riscv::Word;
using riscv::kImm10, riscv::kImm20, riscv::kImm8, riscv::kMd, riscv::kMs1, riscv::kMs2, riscv::kShamt;
using enum cpu::Micro;

constexpr bool kSigned = true;

// Lanes

template <Micro kCode, const riscv::Field& kField, bool kIsSigned = false>
void immediate(Translator& t) {
  t.emit(with_constant(t, kCode, t.fs1(), t.word()[kField], kIsSigned));
}

void invert(Translator& t) { t.emit(with_constant(t, kLaneXor, t.fs1(), -1)); }

template <int kLeast, int kGreatest>
void saturate(Translator& t) {
  const Slot clamped = t.temporary_lanes();
  t.emit({.code = kLaneMaximum, .d = clamped, .a = t.fs1(), .imm = kLeast, .is_signed = true});
  t.emit({.code = kLaneMinimum, .d = clamped, .a = clamped, .imm = kGreatest, .is_signed = true});
  t.emit(with_constant(t, kLaneAnd, clamped, 0xff));
}

template <unsigned kBits>
Flow pack_and_repeat(MinionHart& hart, Word word) {
  constexpr unsigned kPerWord = 32 / kBits;
  std::array<std::uint32_t, cpu::kLaneCount / kPerWord> packed{};
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < cpu::kLaneCount; ++lane) {
    packed[lane / kPerWord] |= (hart.f[word.rs1()][lane] & ((1U << kBits) - 1)) << (lane % kPerWord * kBits);
  }
  return write_lanes(hart, word, [&](unsigned lane) { return packed[lane % packed.size()]; });
}

// Moves

void broadcast_register(Translator& t) { t.emit(with_constant(t, kLaneBroadcast, t.rs1(), 0)); }

void broadcast_integer(Translator& t) {
  t.emit(with_constant(t, kLaneBroadcast, cpu::kNoSlot, static_cast<std::int32_t>(t.word().bits) >> 12));
}

/// The immediate's last hexadecimal digit recurs, and rounds up, so that 1/3 and 0.1 come out right.
void broadcast_float(Translator& t) {
  const std::int64_t high = t.word()[kImm20];
  const std::int64_t digit = high & 15;
  const std::int64_t bits = high << 12 | digit * 0x110 | (digit + digit / 8);
  t.emit(with_constant(t, kLaneBroadcast, cpu::kNoSlot, static_cast<std::int32_t>(bits)));
}

void select_by_lanes(Translator& t) {
  cpu::MicroOp op = on_lanes(t, kLaneSelect);
  op.c = t.fs3();
  t.emit(op);
}

void select_by_mask(Translator& t) {
  t.emit({.code = kLaneMove, .d = t.temporary_lanes(), .a = t.fs2()});
  t.emit({.code = kLaneMove, .d = t.temporary_lanes(), .a = t.fs1(), .mask = mask_slot(t)});
  t.emit({.code = kLaneMove, .d = t.fd(), .a = t.temporary_lanes()});
}

void swizzle(Translator& t) {
  std::int64_t sources = 0;
  for (unsigned lane = 0; lane < cpu::kLaneCount; ++lane) {
    sources |= ((lane & 4) | (t.word()[kImm8] >> (lane % 4 * 2) & 3)) << (lane * 4);
  }
  t.emit(with_constant(t, kLanePermute, t.fs1(), sources));
}

template <bool kIsSigned>
void extract(Translator& t) {
  t.emit({.code = kLaneExtract, .d = t.rd(), .a = t.fs1(), .imm = t.word()[riscv::kLane], .is_signed = kIsSigned});
}

void pack_two_bytes(Translator& t) {
  const riscv::Hart& hart = t.hart();
  t.emit({.code = kAnd, .d = t.temporary(), .a = hart.slot_of(hart.x[t.word().rs2()]), .imm = 0xff});
  t.emit({.code = kShiftLeft, .d = t.temporary(), .a = t.temporary(), .imm = 8});
  t.emit({.code = kAnd, .d = t.rd(), .a = t.rs1(), .imm = 0xff});
  t.emit({.code = kOr, .d = t.rd(), .a = t.rd(), .b = t.temporary()});
}

// Masks

void nonzero_to_mask(Translator& t) {
  t.emit({.code = kLaneEqual, .d = t.temporary_lanes(), .a = t.fs1(), .imm = 0});
  t.emit({.code = kLaneXor, .d = t.temporary_lanes(), .a = t.temporary_lanes(), .imm = -1});
  signs_to_mask(t);
}

template <Micro kCode>
void combine_masks(Translator& t) {
  const Word word = t.word();
  t.emit({.code = kCode, .d = mask_slot(t, word[kMd]), .a = mask_slot(t, word[kMs1]), .b = mask_slot(t, word[kMs2])});
}

void invert_mask(Translator& t) {
  t.emit({.code = kXor, .d = mask_slot(t, t.word()[kMd]), .a = mask_slot(t, t.word()[kMs1]), .imm = 0xff});
}

void set_mask(Translator& t) {
  const Slot mask = mask_slot(t, t.word()[kMd]);
  if (t.word().rs1() == 0) {
    t.emit({.code = kConstant, .d = mask, .imm = t.word()[kImm8]});
    return;
  }
  t.emit({.code = kOr, .d = t.temporary(), .a = t.rs1(), .imm = t.word()[kImm8]});
  t.emit({.code = kAnd, .d = mask, .a = t.temporary(), .imm = 0xff});
}

/// One multiply spreads the eight bits over eight hexadecimal digits, and another adds the digits up.
template <int kInverted>
void count_ones(Translator& t) {
  const Slot bits = t.temporary();
  t.emit({.code = kXor, .d = bits, .a = mask_slot(t, t.word()[kMs1]), .imm = kInverted});
  t.emit({.code = kMultiply, .d = bits, .a = bits, .imm = 0x08040201});
  t.emit({.code = kShiftRight, .d = bits, .a = bits, .imm = 3});
  t.emit({.code = kAnd, .d = bits, .a = bits, .imm = 0x11111111});
  t.emit({.code = kMultiply, .d = bits, .a = bits, .imm = 0x11111111});
  t.emit({.code = kShiftRight, .d = t.rd(), .a = bits, .imm = 28, .size = 4});
}

Flow read_all_masks(MinionHart& hart, Word word) {
  std::uint64_t all = 0;
  for (std::size_t number = 0; number < hart.m.size(); ++number) all |= hart.m[number] << (8 * number);
  hart.set_x(word.rd(), all);
  return Flow::kNext;
}

Flow write_all_masks(MinionHart& hart, Word word) {
  const std::uint64_t all = hart.x[word.rs1()];
  for (std::size_t number = 0; number < hart.m.size(); ++number) hart.m[number] = all >> (8 * number) & 0xff;
  return Flow::kNext;
}

constexpr auto kTable = std::to_array<riscv::Instruction>({
    {"fbcx.ps", {0x0000300b, 0x0000707f}, "fd,rs1", Unit::kLanes, broadcast_register, kFloatOn},
    {"fbci.ps", {0x0000001f, 0x0000007f}, "fd,imm20", Unit::kLanes, broadcast_float, kFloatOn},
    {"fbci.pi", {0x0000005f, 0x0000007f}, "fd,imm20", Unit::kLanes, broadcast_integer, kFloatOn},
    {"maskxor", {0x6600407b, 0xff8c7c7f}, "md,ms1,ms2", Unit::kMask, combine_masks<kXor>, kFloatOn},
    {"maskor", {0x6600607b, 0xff8c7c7f}, "md,ms1,ms2", Unit::kMask, combine_masks<kOr>, kFloatOn},
    {"maskand", {0x6600707b, 0xff8c7c7f}, "md,ms1,ms2", Unit::kMask, combine_masks<kAnd>, kFloatOn},
    {"masknot", {0x6600207b, 0xfffc7c7f}, "md,ms1", Unit::kMask, invert_mask, kFloatOn},
    {"maskpopc", {0x5200007b, 0xfffc707f}, "rd,ms1", Unit::kFloatToInteger, count_ones<0>, kFloatOn},
    {"maskpopcz", {0x5400007b, 0xfffc707f}, "rd,ms1", Unit::kFloatToInteger, count_ones<0xff>, kFloatOn},
    {"mov.m.x", {0x5600007b, 0xfe000c7f}, "md,rs1,imm8", Unit::kMask, set_mask, kFloatOn},
    {"mova.x.m", {0xd600007b, 0xfffff07f}, "rd", Unit::kFloatToInteger, call<read_all_masks>, kFloatOn},
    {"mova.m.x", {0xd600107b, 0xfff07fff}, "rs1", Unit::kMask, call<write_all_masks>, kFloatOn},
    {"fcmov.ps", {0x0400203f, 0x0600707f}, "fd,fs1,fs2,fs3", Unit::kLanes, select_by_lanes, kFloatOn},
    {"fcmovm.ps", {0x00000077, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, select_by_mask, kFloatOn},
    {"fmvz.x.ps", {0xe000007b, 0xff80707f}, "rd,fs1,lane", Unit::kFloatToInteger, extract<false>, kFloatOn},
    {"fmvs.x.ps", {0xe000207b, 0xff80707f}, "rd,fs1,lane", Unit::kFloatToInteger, extract<kSigned>, kFloatOn},
    {"fswizz.ps", {0xe600007b, 0xfe00007f}, "fd,fs1,imm8", Unit::kLanes, swizzle, kFloatOn},
    {"fadd.pi", {0x0600007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneAdd>, kFloatOn},
    {"fsll.pi", {0x0600107b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneShiftLeft>, kFloatOn},
    {"fxor.pi", {0x0600407b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneXor>, kFloatOn},
    {"fsrl.pi", {0x0600507b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneShiftRight>, kFloatOn},
    {"for.pi", {0x0600607b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneOr>, kFloatOn},
    {"fand.pi", {0x0600707b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneAnd>, kFloatOn},
    {"fsub.pi", {0x0e00007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneSubtract>, kFloatOn},
    {"fsra.pi", {0x0e00507b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneShiftRight, kSigned>, kFloatOn},
    {"fmul.pi", {0x1600007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kFloat, lanes<kLaneMultiply>, kFloatOn},
    {"fmulh.pi", {0x1600107b, 0xfe00707f}, "fd,fs1,fs2", Unit::kFloat, lanes<kLaneMultiplyHigh, kSigned>, kFloatOn},
    {"fmulhu.pi", {0x1600207b, 0xfe00707f}, "fd,fs1,fs2", Unit::kFloat, lanes<kLaneMultiplyHigh>, kFloatOn},
    {"fdiv.pi", {0x1e00007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kSystem, trap<kEmulate>},
    {"fdivu.pi", {0x1e00107b, 0xfe00707f}, "fd,fs1,fs2", Unit::kSystem, trap<kEmulate>},
    {"frem.pi", {0x1e00207b, 0xfe00707f}, "fd,fs1,fs2", Unit::kSystem, trap<kEmulate>},
    {"fremu.pi", {0x1e00307b, 0xfe00707f}, "fd,fs1,fs2", Unit::kSystem, trap<kEmulate>},
    {"fmin.pi", {0x2e00007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneMinimum, kSigned>, kFloatOn},
    {"fmax.pi", {0x2e00107b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneMaximum, kSigned>, kFloatOn},
    {"fminu.pi", {0x2e00207b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneMinimum>, kFloatOn},
    {"fmaxu.pi", {0x2e00307b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneMaximum>, kFloatOn},
    {"fle.pi", {0xa600007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneLessOrEqual, kSigned>, kFloatOn},
    {"flt.pi", {0xa600107b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneLess, kSigned>, kFloatOn},
    {"feq.pi", {0xa600207b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneEqual>, kFloatOn},
    {"fltu.pi", {0xa600307b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, lanes<kLaneLess>, kFloatOn},
    {"fnot.pi", {0x0600207b, 0xfff0707f}, "fd,fs1", Unit::kLanes, invert, kFloatOn},
    {"fsat8.pi", {0x0600307b, 0xfff0707f}, "fd,fs1", Unit::kLanes, saturate<-128, 127>, kFloatOn},
    {"fsatu8.pi", {0x0610307b, 0xfff0707f}, "fd,fs1", Unit::kLanes, saturate<0, 255>, kFloatOn},
    {"fpackrepb.pi", {0x2600007b, 0xfff0707f}, "fd,fs1", Unit::kLanes, on_vectors<pack_and_repeat<8>>, kFloatOn},
    {"fpackreph.pi", {0x2600107b, 0xfff0707f}, "fd,fs1", Unit::kLanes, on_vectors<pack_and_repeat<16>>, kFloatOn},
    {"fslli.pi", {0x4e00107b, 0xfe00707f}, "fd,fs1,shamt", Unit::kLanes, immediate<kLaneShiftLeft, kShamt>, kFloatOn},
    {"fsrli.pi", {0x4e00507b, 0xfe00707f}, "fd,fs1,shamt", Unit::kLanes, immediate<kLaneShiftRight, kShamt>, kFloatOn},
    {"fsrai.pi",
     {0x4e00707b, 0xfe00707f},
     "fd,fs1,shamt",
     Unit::kLanes,
     immediate<kLaneShiftRight, kShamt, kSigned>,
     kFloatOn},
    {"faddi.pi", {0x0400003f, 0x0600707f}, "fd,fs1,imm10", Unit::kLanes, immediate<kLaneAdd, kImm10>, kFloatOn},
    {"fandi.pi", {0x0400103f, 0x0600707f}, "fd,fs1,imm10", Unit::kLanes, immediate<kLaneAnd, kImm10>, kFloatOn},
    {"fltm.pi", {0x3e00007b, 0xfe007c7f}, "md,fs1,fs2", Unit::kLanes, compare_to_mask<kLaneLess>, kFloatOn},
    {"fsetm.pi", {0xa600407b, 0xfff07c7f}, "md,fs1", Unit::kLanes, nonzero_to_mask, kFloatOn},
    {"packb", {0x8000603b, 0xfe00707f}, "rd,rs1,rs2", Unit::kAlu, pack_two_bytes},
});
static_assert(no_overlaps(kTable));

}  // namespace

riscv::InstructionTable packed_integer_instructions() { return kTable; }

}  // namespace meshvp::et
