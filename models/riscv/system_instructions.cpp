// Zicsr, Zifencei and the privileged instructions.
#include "models/riscv/translator.h"

namespace meshvp::riscv {
namespace {

Flow execute_csr(Hart& hart, Word word) { return hart.execute_csr(word); }
Flow wait_for_interrupt(Hart& hart, Word word) { return hart.wait_for_interrupt(word); }
Flow fence_address_translation(Hart& hart, Word word) { return hart.fence_address_translation(word); }
Flow break_point(Hart& hart, Word /*word*/) { return hart.raise(Cause::kBreakpoint, hart.pc); }

Flow environment_call(Hart& hart, Word /*word*/) {
  return hart.raise(static_cast<Cause>(static_cast<int>(Cause::kUserCall) + static_cast<int>(hart.csrs.privilege)), 0);
}

template <Privilege Level>
Flow return_from_trap(Hart& hart, Word word) {
  return hart.return_from_trap(Level, word);
}

Flow fence_instructions(Hart& hart, Word /*word*/) {
  hart.recheck_code();
  return Flow::kLeave;
}

template <auto Function>
void leave(Translator& t) {
  t.call<Function>();
  t.end_block();
}

void csr_access(Translator& t) {
  const bool only_reads = (t.word().bits >> 13 & 1) != 0 && t.word().rs1() == 0;  // sets or clears no bits
  if (const std::uint64_t* word = only_reads ? t.hart().plain_csr(t.word()[kCsr]) : nullptr) {
    return t.emit({.code = cpu::Micro::kAdd, .d = t.rd(), .a = t.hart().slot_of(*word), .size = t.xsize()});
  }
  if (t.word()[kCsr] <= csr::kFcsr) t.emit({.code = cpu::Micro::kCollectFlags});
  t.call<execute_csr>();
}

using I = Instruction;
// clang-format off
constexpr std::array kTable{
  I{"csrrw",      "............  ..... 001 ..... 1110011", "rd,csr,rs1",  Unit::kSystem, csr_access},
  I{"csrrs",      "............  ..... 010 ..... 1110011", "rd,csr,rs1",  Unit::kSystem, csr_access},
  I{"csrrc",      "............  ..... 011 ..... 1110011", "rd,csr,rs1",  Unit::kSystem, csr_access},
  I{"csrrwi",     "............  ..... 101 ..... 1110011", "rd,csr,zimm", Unit::kSystem, csr_access},
  I{"csrrsi",     "............  ..... 110 ..... 1110011", "rd,csr,zimm", Unit::kSystem, csr_access},
  I{"csrrci",     "............  ..... 111 ..... 1110011", "rd,csr,zimm", Unit::kSystem, csr_access},
  I{"ecall",      "0000000 00000 00000 000 00000 1110011", "",            Unit::kSystem, leave<environment_call>},
  I{"ebreak",     "0000000 00001 00000 000 00000 1110011", "",            Unit::kSystem, leave<break_point>},
  I{"sret",       "0001000 00010 00000 000 00000 1110011", "",            Unit::kSystem, leave<return_from_trap<Privilege::kSupervisor>>},
  I{"mret",       "0011000 00010 00000 000 00000 1110011", "",            Unit::kSystem, leave<return_from_trap<Privilege::kMachine>>},
  I{"wfi",        "0001000 00101 00000 000 00000 1110011", "",            Unit::kSystem, leave<wait_for_interrupt>},
  I{"sfence.vma", "0001001 ..... ..... 000 00000 1110011", "rs1,rs2",     Unit::kSystem, leave<fence_address_translation>},
  I{"fence.i",    "............  ..... 001 ..... 0001111", "",            Unit::kSystem, leave<fence_instructions>},
};
// clang-format on
static_assert(no_overlaps(kTable));

}  // namespace

InstructionTable system_instructions() { return kTable; }

}  // namespace meshvp::riscv
