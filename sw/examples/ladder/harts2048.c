// Rung 4: every hart takes 128 columns of one row. Those are whole lines, so plain stores are safe.
#include "sw/examples/ladder/scalar.h"

enum { kColumns = 128 };

static void multiply(const struct Block* block) {
  for (uint64_t column = 0; column < kColumns; ++column) block->c[column] = dot_product(block_at(*block, 0, column));
}

void run_rung(const struct Job* job) {
  static const struct Plan plan = {.rows = 1, .columns = kColumns, .multiply = multiply};
  run_plan(job, &plan);
}
