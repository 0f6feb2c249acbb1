#include "benchmarks/minion/inputs.h"

int main(void) { return multiply_tiles(ET_MULTIPLY_INT8, ET_LOAD_INTERLEAVE_8, ET_MULTIPLY_TO_REGISTERS, 8000); }
