// A worker's ways in and out of user mode. mscratch always points at the hart's struct Worker, and its stack lies below.
#include "firmware/common/layout.h"

#define ALL_BUT_SP 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#define PREVIOUS_MODE 0x1800

// The alignment that mtvec needs costs nothing at the start of the image.
  .section .text.start, "ax"
  .balign 4096
  .type trap, @function
trap:
  csrrw sp, mscratch, sp
  .irp n, ALL_BUT_SP
  sd x\n, 8 * \n(sp)
  .endr
  csrrw t0, mscratch, sp
  sd t0, 8 * 2(sp)
  mv a0, sp
  call handle_trap
  .irp n, ALL_BUT_SP
  ld x\n, 8 * \n(sp)
  .endr
  ld sp, 8 * 2(sp)
  mret
  .size trap, . - trap

// a0 is the hart's id.
  .org WORKER_ENTRY - WORKER_CODE
  .globl _start
  .type _start, @function
_start:
  la t0, trap
  csrw mtvec, t0
  li t0, WORKER_STACK_SIZE + WORKER_STATE_SIZE
  mul t0, t0, a0
  li sp, WORKER_AREAS + WORKER_STACK_SIZE
  add sp, sp, t0
  csrw mscratch, sp
  mv a0, sp
  tail start_worker
  .size _start, . - _start

// enter_kernel(arguments, environment, entry, stack): never returns, and leaves nothing else in the registers.
  .globl enter_kernel
  .type enter_kernel, @function
enter_kernel:
  csrw mepc, a2
  mv sp, a3
  li t0, PREVIOUS_MODE
  csrc mstatus, t0
  .irp n, ALL_BUT_SP
  .if \n != 10 && \n != 11
  li x\n, 0
  .endif
  .endr
  .irp n, 0, 2, ALL_BUT_SP
  fmv.w.x f\n, zero
  .endr
  mret
  .size enter_kernel, . - enter_kernel
