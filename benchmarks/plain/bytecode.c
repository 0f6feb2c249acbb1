// Indirect jumps: an interpreter for a small accumulator machine.
#include "benchmarks/plain.h"

enum Operation { kLoad, kStore, kAdd, kXor, kMultiply, kRotate, kIncrement, kSkipIfOdd, kOperations };
enum { kLength = 96, kPasses = 1000000 };

static uint8_t code[2 * kLength + 2];
static uint64_t cells[256];

uint64_t run(void) {
  uint64_t seed = 5;
  for (size_t i = 0; i < sizeof code; ++i) code[i] = next_random(&seed) % (i % 2 == 0 ? kOperations : 16);
  uint64_t accumulator = 1;
  for (int pass = 0; pass < kPasses; ++pass) {
    for (const uint8_t* next = code; next < &code[sizeof code - 2]; next += 2) {
      uint64_t* cell = &cells[next[1]];
      switch (next[0]) {
        case kLoad: accumulator = *cell; break;
        case kStore: *cell = accumulator; break;
        case kAdd: accumulator += *cell; break;
        case kXor: accumulator ^= *cell; break;
        case kMultiply: accumulator *= *cell | 1; break;
        case kRotate: accumulator = accumulator << 13 | accumulator >> 51; break;
        case kIncrement: ++*cell; break;
        default: next += pass % 2 != 0 ? 2 : 0; break;
      }
    }
  }
  return accumulator + cells[3];
}
