// Every minion hart comes here from reset, and goes on to the master's or the workers' image.
#include "firmware/common/layout.h"

  .section .text.start, "ax"
  .globl _start
  .type _start, @function
_start:
  csrw satp, zero
  csrw medeleg, zero
  csrw mideleg, zero
  call et_prepare_core
  csrr a0, mhartid
  li t0, MASTER_HART
  li t1, WORKER_ENTRY
  bne a0, t0, 1f
  li t1, MASTER_CODE
1:
  jr t1
  .size _start, . - _start
