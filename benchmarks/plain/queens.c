// Calls and returns: counts the solutions of the queens problem, then recurses through Takeuchi's function.
#include "benchmarks/plain.h"

static uint64_t place(uint32_t all, uint32_t columns, uint32_t rising, uint32_t falling) {
  if (columns == all) return 1;
  uint64_t solutions = 0;
  for (uint32_t free = all & ~(columns | rising | falling); free != 0; free &= free - 1) {
    const uint32_t queen = free & -free;
    solutions += place(all, columns | queen, (rising | queen) << 1, (falling | queen) >> 1);
  }
  return solutions;
}

__attribute__((noinline)) static int tak(int x, int y, int z) {
  return y < x ? tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y)) : z;
}

uint64_t run(void) {
  volatile int depth = 31;
  return place((1U << 13) - 1, 0, 0, 0) << 8 | tak(depth, 22, 11);
}
