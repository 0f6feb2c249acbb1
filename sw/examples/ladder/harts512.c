// Rung 3: as rung 2, with stores that pass the L1 by. The harts that share a line also share an L2.
#include "sw/examples/ladder/scalar.h"

static void store_in_l2(float* element, float value) {
  const union {
    float value;
    uint32_t bits;
  } word = {value};
  et_store_local_32((uint32_t*)element, word.bits);
}

void run_rung(const struct Job* job) { multiply_by_columns(job, store_in_l2); }
