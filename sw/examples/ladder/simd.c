// Rung 5: as rung 4, with 8 columns in each instruction.
#include "sw/examples/ladder/simd.h"

void run_rung(const struct Job* job) {
  static const struct Plan plan = {.rows = 1, .columns = kColumns, .multiply = multiply_row};
  run_plan(job, &plan);
}
