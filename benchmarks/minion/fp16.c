#include "benchmarks/minion/inputs.h"

int main(void) { return multiply_tiles(ET_MULTIPLY_FP16, ET_LOAD_INTERLEAVE_16, 0, 1500); }
