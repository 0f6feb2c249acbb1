// Rung 7: 2 x 16 outputs stay in f0 to f3, so each value that is loaded is used twice.
#include "sw/examples/ladder/ladder.h"

enum { kRows = 2, kColumns = 64, kColumnsInRegisters = 16 };

/// One k. The sign injections wait for the loads, so that no multiply-add is their first reader (erratum 1.29).
#define STEP(a_offset, pointer_steps)           \
  "fbc.ps f4, " #a_offset                       \
  "(%[a0])\n"                                   \
  "flw.ps f6, 0(%[b])\n"                        \
  "fbc.ps f5, " #a_offset                       \
  "(%[a1])\n"                                   \
  "flw.ps f7, 32(%[b])\n"                       \
  "fsgnjx.ps f10, f4, f6\n"                     \
  "fsgnjx.ps f11, f5, f7\n"                     \
  "add %[b], %[b], %[b_stride]\n" pointer_steps \
  "fmadd.ps f0, f4, f6, f0\n"                   \
  "fmadd.ps f1, f4, f7, f1\n"                   \
  "fmadd.ps f2, f5, f6, f2\n"                   \
  "fmadd.ps f3, f5, f7, f3\n"

static void multiply(const struct Block* block) {
  for (uint64_t column = 0; column < kColumns; column += kColumnsInRegisters) {
    struct Block upper = block_at(*block, 0, column);
    struct Block lower = block_at(*block, 1, column);
    // clang-format off
    __asm__ volatile(
        ".irp sum, f0, f1, f2, f3\n fbci.ps \\sum, 0x80000\n .endr\n"  // -0
        "1:\n"
        STEP(0, "")
        STEP(4, "addi %[a0], %[a0], 8\n addi %[a1], %[a1], 8\n")
        "bne %[a0], %[a_end], 1b\n"
        ".irp sum, f0, f1, f2, f3\n fmv.x.w x0, \\sum\n .endr\n"
        "fsw.ps f0, 0(%[c0])\n fsw.ps f1, 32(%[c0])\n"
        "fsw.ps f2, 0(%[c1])\n fsw.ps f3, 32(%[c1])\n"
        : [a0] "+&r"(upper.a), [a1] "+&r"(lower.a), [b] "+&r"(upper.b)
        : [a_end] "r"(upper.a + block->depth), [b_stride] "r"(block->b_stride), [c0] "r"(upper.c), [c1] "r"(lower.c)
        : "f0", "f1", "f2", "f3", "f4", "f5", "f6", "f7", "f10", "f11", "memory");
    // clang-format on
  }
}

void run_rung(const struct Job* job) {
  static const struct Plan plan = {.rows = kRows, .columns = kColumns, .staged = true, .multiply = multiply};
  run_plan(job, &plan);
}
