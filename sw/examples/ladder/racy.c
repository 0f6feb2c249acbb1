// Rung 2: a column of C for each of 512 harts. This is WRONG on silicon: 16 harts share each line of C, and each of
// their L1 caches writes the whole line back over the others' results.
#include "sw/examples/ladder/scalar.h"

static void store_through_l1(float* element, float value) { *element = value; }

void run_rung(const struct Job* job) { multiply_by_columns(job, store_through_l1); }
