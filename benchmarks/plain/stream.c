// Streaming loads and stores over a few megabytes.
#include "benchmarks/plain.h"

enum { kCount = 250000, kPasses = 500 };
static uint64_t a[kCount];
static uint64_t b[kCount];
static uint32_t c[kCount];

uint64_t run(void) {
  uint64_t seed = 3;
  for (size_t i = 0; i < kCount; ++i) c[i] = next_random(&seed);
  for (int pass = 0; pass < kPasses; ++pass) {
    for (size_t i = 0; i < kCount; ++i) a[i] = b[i] + 3 * (uint64_t)c[i];
    for (size_t i = 1; i < kCount; ++i) b[i] = a[i] ^ a[i - 1] >> 3;
  }
  return b[kCount - 1] + a[kCount / 2];
}
