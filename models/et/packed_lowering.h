// What the tables of packed instructions share.
#pragma once

#include "models/et/minion_hart.h"
#include "models/et/packed_instructions.h"
#include "models/riscv/translator.h"

namespace meshvp::et {

inline cpu::Slot mask_slot(const riscv::Translator& t, std::int64_t number = 0) {
  const auto& hart = t.hart<MinionHart>();
  return hart.slot_of(hart.m[number]);
}

/// fd = fs1 op fs2, in the lanes that m0 selects.
inline cpu::MicroOp on_lanes(const riscv::Translator& t, cpu::Micro code, bool is_signed = false) {
  return {.code = code, .d = t.fd(), .a = t.fs1(), .b = t.fs2(), .is_signed = is_signed, .mask = mask_slot(t)};
}

/// fd = `source` op `constant`, in the lanes that m0 selects.
inline cpu::MicroOp with_constant(const riscv::Translator& t, cpu::Micro code, cpu::Slot source, std::int64_t constant,
                                  bool is_signed = false) {
  return {.code = code, .d = t.fd(), .a = source, .imm = constant, .is_signed = is_signed, .mask = mask_slot(t)};
}

template <cpu::Micro kCode, bool kSigned = false>
void lanes(riscv::Translator& t) {
  t.emit(on_lanes(t, kCode, kSigned));
}

/// The lowering of a function that cannot fail, and uses only vector registers, m0 and the flags.
template <auto kFunction>
void on_vectors(riscv::Translator& t) {
  t.call_on_lanes<kFunction>(mask_slot(t));
}

/// Copies the signs of the temporary lanes to md.
inline void signs_to_mask(riscv::Translator& t) {
  t.emit({.code = cpu::Micro::kLaneSigns,
          .d = mask_slot(t, t.word()[riscv::kMd]),
          .a = t.temporary_lanes(),
          .mask = mask_slot(t)});
}

template <cpu::Micro kCode>
void compare_to_mask(riscv::Translator& t) {
  cpu::MicroOp compare = on_lanes(t, kCode, true);
  compare.d = t.temporary_lanes();
  t.emit(compare);
  signs_to_mask(t);
}

/// Sets each lane of fd that m0 selects to `value(lane)`, which may read fd.
template <typename Value>
cpu::Flow write_lanes(MinionHart& hart, riscv::Word word, Value value) {
  cpu::Lanes result = hart.f[word.rd()];
  for (unsigned lane = 0; lane < cpu::kLaneCount; ++lane) {
    if ((hart.m[0] >> lane & 1) != 0) result[lane] = value(lane);
  }
  hart.f[word.rd()] = result;
  return cpu::Flow::kNext;
}

/// fd = `kFunction(fs1, kArguments...)`, lane by lane.
template <auto kFunction, auto... kArguments>
cpu::Flow map_lanes(MinionHart& hart, riscv::Word word) {
  return write_lanes(hart, word, [&](unsigned lane) { return kFunction(hart.f[word.rs1()][lane], kArguments...); });
}

}  // namespace meshvp::et
