// Branches that cannot be predicted, and indirect calls: quicksort through a comparison function.
#include "benchmarks/plain.h"

enum { kCount = 1 << 20, kRounds = 4 };
static uint32_t values[kCount];

static int ascending(uint32_t a, uint32_t b) { return a < b; }
static int descending(uint32_t a, uint32_t b) { return a > b; }

static int (*volatile orders[])(uint32_t, uint32_t) = {ascending, descending};

static void sort(uint32_t* first, uint32_t* last, int (*before)(uint32_t, uint32_t)) {
  while (first < last) {
    const uint32_t pivot = first[(last - first) / 2];
    uint32_t* left = first;
    uint32_t* right = last;
    while (left <= right) {
      while (before(*left, pivot)) ++left;
      while (before(pivot, *right)) --right;
      if (left > right) break;
      const uint32_t held = *left;
      *left++ = *right;
      *right-- = held;
    }
    sort(first, right, before);
    first = left;
  }
}

uint64_t run(void) {
  uint64_t seed = 1;
  uint64_t sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < kCount; ++i) values[i] = next_random(&seed);
    sort(values, values + kCount - 1, orders[round % 2]);
    for (size_t i = 0; i < kCount; i += 97) sum = sum * 31 + values[i];
  }
  return sum;
}
