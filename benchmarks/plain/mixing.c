// Register pressure: add-rotate-xor rounds on sixteen words.
#include "benchmarks/plain.h"

enum { kRounds = 10000000 };

static inline uint32_t rotate(uint32_t word, int count) { return word << count | word >> (32 - count); }

__attribute__((always_inline)) static inline void mix(uint32_t* words, int a, int b, int c, int d) {
  words[d] = rotate(words[d] ^ (words[a] += words[b]), 15);
  words[b] = rotate(words[b] ^ (words[c] += words[d]), 11);
  words[d] = rotate(words[d] ^ (words[a] += words[b]), 9);
  words[b] = rotate(words[b] ^ (words[c] += words[d]), 5);
}

uint64_t run(void) {
  uint32_t words[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) mix(words, i, 4 + i, 8 + i, 12 + i);
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) mix(words, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  return (uint64_t)words[0] << 32 | words[15];
}
