// Rung 10: the next A loads into 16 other lines during the multiply. No multiply is waited for: one starts only when
// the last has ended, and that frees the last one's lines.
#include "sw/examples/ladder/tensor.h"

static void multiply(const struct Block* shared) {
  const struct Block block = *shared;  // in registers, since every command may change memory
  load_a(&block, 0, 0);
  for (uint64_t k = 0; k < block.depth; k += kTile) {
    const uint64_t line = k % (2 * kTile);
    start_multiply(&block, k, line);
    if (k + kTile < block.depth) load_a(&block, k + kTile, line ^ kTile);
  }
  store_c(&block);
}

void run_rung(const struct Job* job) { run_tiles(job, multiply); }
