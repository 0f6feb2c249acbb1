// Rung 8: 4 x 32 outputs stay in f0 to f15. The operands of one k load into half of the other registers while the
// multiply-adds of the last k read the other half.
#include "sw/examples/ladder/ladder.h"

enum { kRows = 4, kColumns = 32 };

// clang-format off
#define EVEN "f16, f17, f18, f19, f20, f21, f22, f23"
#define ODD "f24, f25, f26, f27, f28, f29, f30, f31"

static void multiply(const struct Block* block) {
  const float* a0 = block_at(*block, 0, 0).a;
  const float* a1 = block_at(*block, 1, 0).a;
  const float* a2 = block_at(*block, 2, 0).a;
  const float* a3 = block_at(*block, 3, 0).a;
  const char* b = (const char*)block->b + kStagedBStride;  // an offset reaches this row and the one before
  float* c = block->c;
  __asm__ volatile(
      ".macro load a_offset, b_offset, u0, u1, u2, u3, v0, v1, v2, v3\n"
      "  fbc.ps \\u0, \\a_offset(%[a0])\n    fbc.ps \\u1, \\a_offset(%[a1])\n"
      "  fbc.ps \\u2, \\a_offset(%[a2])\n    fbc.ps \\u3, \\a_offset(%[a3])\n"
      "  flw.ps \\v0, \\b_offset(%[b])\n     flw.ps \\v1, \\b_offset+32(%[b])\n"
      "  flw.ps \\v2, \\b_offset+64(%[b])\n  flw.ps \\v3, \\b_offset+96(%[b])\n"
      ".endm\n"
      ".macro add_row s0, s1, s2, s3, u, v0, v1, v2, v3\n"
      "  fmadd.ps \\s0, \\u, \\v0, \\s0\n  fmadd.ps \\s1, \\u, \\v1, \\s1\n"
      "  fmadd.ps \\s2, \\u, \\v2, \\s2\n  fmadd.ps \\s3, \\u, \\v3, \\s3\n"
      ".endm\n"
      ".macro add_products u0, u1, u2, u3, v:vararg\n"
      "  add_row f0, f1, f2, f3, \\u0, \\v\n      add_row f4, f5, f6, f7, \\u1, \\v\n"
      "  add_row f8, f9, f10, f11, \\u2, \\v\n    add_row f12, f13, f14, f15, \\u3, \\v\n"
      ".endm\n"
      ".macro store_row s0, s1, s2, s3\n"
      "  fsw.ps \\s0, 0(%[c])\n  fsw.ps \\s1, 32(%[c])\n  fsw.ps \\s2, 64(%[c])\n  fsw.ps \\s3, 96(%[c])\n"
      "  add %[c], %[c], %[c_stride]\n"
      ".endm\n"

      // The sums start at -0, and the first products, 0 x -0, leave them so.
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 28, 29, 30, 31\n fbci.ps f\\n, 0x80000\n .endr\n"
      ".irp n, 24, 25, 26, 27\n fbci.ps f\\n, 0\n .endr\n"
      "1:\n"
      "  load 0, -%[b_stride], " EVEN "\n   add_products " ODD "\n"
      "  load 4, 0, " ODD "\n               add_products " EVEN "\n"
      "  add %[b], %[b], %[two_b_rows]\n"
      "  load 8, -%[b_stride], " EVEN "\n   add_products " ODD "\n"
      "  load 12, 0, " ODD "\n              add_products " EVEN "\n"
      "  add %[b], %[b], %[two_b_rows]\n"
      "  addi %[a0], %[a0], 16\n  addi %[a1], %[a1], 16\n  addi %[a2], %[a2], 16\n  addi %[a3], %[a3], 16\n"
      "  bne %[a0], %[a_end], 1b\n"
      "add_products " ODD "\n"
      "store_row f0, f1, f2, f3\n     store_row f4, f5, f6, f7\n"
      "store_row f8, f9, f10, f11\n   store_row f12, f13, f14, f15\n"
      ".purgem load\n .purgem add_row\n .purgem add_products\n .purgem store_row\n"
      : [a0] "+&r"(a0), [a1] "+&r"(a1), [a2] "+&r"(a2), [a3] "+&r"(a3), [b] "+&r"(b), [c] "+&r"(c)
      : [a_end] "r"(a0 + block->depth), [b_stride] "i"(kStagedBStride), [two_b_rows] "r"(2 * kStagedBStride),
        [c_stride] "r"(block->c_stride)
      : ET_VECTOR_REGISTERS, "memory");
}
// clang-format on

void run_rung(const struct Job* job) {
  static const struct Plan plan = {.rows = kRows, .columns = kColumns, .staged = true, .multiply = multiply};
  run_plan(job, &plan);
}
