// Rung 6: as rung 5, with A and B in the shire's L2 scratchpad. So are they in all later rungs.
#include "sw/examples/ladder/simd.h"

void run_rung(const struct Job* job) {
  static const struct Plan plan = {.rows = 1, .columns = kColumns, .staged = true, .multiply = multiply_row};
  run_plan(job, &plan);
}
