// Every enabled hart runs `int main(void)` from reset. A result of 0 passes; another, or a trap, fails the run.
#include "et/csr.h"

#define PASS 0x1FEED000
#define FAIL 0x50BAD000

  .section .text.start, "ax"
  .globl _start
  .type _start, @function
_start:
  la t0, trap
  csrw mtvec, t0
  call et_prepare_core
  csrr t0, mhartid
  addi t0, t0, 1
  lui t1, %hi(et_stack_size)
  addi t1, t1, %lo(et_stack_size)
  mul t0, t0, t1
  la sp, et_stacks
  add sp, sp, t0
  csrw mscratch, sp
  call main
  bnez a0, fail
  fence
  li t0, PASS
  j finish
fail:
  li t0, FAIL
finish:
  csrw ET_CSR_VALIDATION0, t0
1:
  wfi
  j 1b
  .size _start, . - _start

  .section .text.trap, "ax"
  .balign 4096
trap:
  csrr sp, mscratch  // the hart's own stack pointer may be the fault
  call et_report_trap
  tail fail
