// Runs short routines in any privilege mode, for check.h.
  .include "et_instructions.inc"

#define MPP_SHIFT 11
#define MPP (3 << MPP_SHIFT)
#define MPIE 0x80
#define FIRST_ECALL 8
#define ECALLS 4

  .text
  .globl run_in_mode
run_in_mode:
  csrw mepc, a2
  li t0, MPP | MPIE
  csrc mstatus, t0
  slli a3, a3, MPP_SHIFT
  csrs mstatus, a3
  la t0, come_back
  csrrw t5, mtvec, t0
  mret

  .balign 4096
come_back:
  csrw mtvec, t5
  mv a1, a0
  csrr a0, mcause
  addi t0, a0, -FIRST_ECALL
  sltiu t0, t0, ECALLS
  bnez t0, 1f
  csrr a1, mtval
1:
  ret

  .globl snippets, snippets_end, load_snippet, store_snippet, atomic_snippet, counter_snippet, stall_snippet
snippets:
load_snippet:
  ld a0, 0(a0)
  ecall
store_snippet:
  sd a1, 0(a0)
  ecall
atomic_snippet:
  amoaddl.d a0, a1, (a0)
  ecall
counter_snippet:
  csrr a0, hpmcounter3
  ecall
stall_snippet:
  csrwi 0x822, 0
  ebreak
snippets_end:
