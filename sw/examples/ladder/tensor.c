// Rung 9: the tensor unit, one command after another.
#include "sw/examples/ladder/tensor.h"

static void multiply(const struct Block* shared) {
  const struct Block block = *shared;  // in registers, since every command may change memory
  for (uint64_t k = 0; k < block.depth; k += kTile) {
    load_a(&block, k, 0);
    start_multiply(&block, k, 0);
    et_wait(kEtTensorMultiply);
  }
  store_c(&block);
}

void run_rung(const struct Job* job) { run_tiles(job, multiply); }
