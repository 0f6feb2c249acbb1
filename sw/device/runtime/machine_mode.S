// Machine-mode routines that the firmware and bare-metal programs share. They use no stack.
#include "et/csr.h"
  .include "et_instructions.inc"

#define FLOAT_UNIT_ON 0x6000
#define ALL_SETS_TO_L2 (1 << 58 | 15)
#define WAY_STEP 64
#define CACHE_OPERATIONS 6
#define COUNTERS_3_TO_8 0x1F8

// Brings a hart from reset to the state that kernels expect.
  .section .text.et_prepare_core, "ax"
  .globl et_prepare_core
  .type et_prepare_core, @function
et_prepare_core:
  li t0, FLOAT_UNIT_ON
  csrs mstatus, t0
  csrwi fcsr, 0
  mov.m.x m0, zero, 0xFF
  csrwi ET_CSR_MENABLE_SHADOWS, 1
  li t0, COUNTERS_3_TO_8
  csrw mcounteren, t0
  csrw scounteren, t0

  // A counter sums over a neighbourhood, so only its first minion counts the events that all share.
  csrwi mhpmevent4, 2   // instructions of thread 0
  csrwi mhpmevent5, 3   // instructions of thread 1
  csrwi mhpmevent6, 10  // L1 misses
  csrr t0, mhartid
  andi t1, t0, 14
  bnez t1, 1f
  csrwi mhpmevent3, 1   // cycles
  csrwi mhpmevent7, 8   // fetches
  csrwi mhpmevent8, 13  // fetches that go to L2
1:
  andi t0, t0, 1
  li a0, ET_L1_SCRATCHPAD
  beqz t0, et_set_l1_mode
  ret
  .size et_prepare_core, . - et_prepare_core

// Takes the new value of mcache_control in a0. The cache must be empty for the change, so the other thread is held.
  .globl et_set_l1_mode
  .type et_set_l1_mode, @function
et_set_l1_mode:
  csrwi ET_CSR_EXCL_MODE, 1
  fence
  li t0, ALL_SETS_TO_L2
  .rept 4
  csrw ET_CSR_EVICT_SW, t0
  addi t0, t0, WAY_STEP
  .endr
  csrwi ET_CSR_TENSOR_WAIT, CACHE_OPERATIONS
  li t0, ET_L1_SPLIT  // the only mode that leads to both others
  csrw ET_CSR_MCACHE_CONTROL, t0
  csrw ET_CSR_MCACHE_CONTROL, a0
  csrwi ET_CSR_EXCL_MODE, 0
  ret
  .size et_set_l1_mode, . - et_set_l1_mode
