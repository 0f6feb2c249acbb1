// The inner loop of the two SIMD rungs: the scalar one, on 8 columns at once.
#pragma once

#include "sw/examples/ladder/ladder.h"

enum { kColumns = 128 };

static inline void multiply_row(const struct Block* block) {
  for (uint64_t column = 0; column < kColumns; column += kEtLanes) {
    const float* a = block->a;
    const float* b = block->b + column;
    __asm__ volatile(
        "   fbci.ps ft3, 0x80000\n"  // -0
        "1: fbc.ps ft0, 0(%[a])\n"
        "   flw.ps ft1, 0(%[b])\n"
        "   addi %[a], %[a], 4\n"
        "   fsgnjx.ps ft2, ft0, ft1\n"  // erratum 1.29, as in scalar.h
        "   add %[b], %[b], %[b_stride]\n"
        "   fmadd.ps ft3, ft0, ft1, ft3\n"
        "   bne %[a], %[a_end], 1b\n"
        "   fmv.x.w x0, ft3\n"
        "   nop\n"
        "   fsw.ps ft3, 0(%[c])\n"
        : [a] "+&r"(a), [b] "+&r"(b)
        : [a_end] "r"(a + block->depth), [b_stride] "r"(block->b_stride), [c] "r"(block->c + column)
        : "ft0", "ft1", "ft2", "ft3", "memory");
  }
}
