// Byte loads and short branches: the edit distance between two strings.
#include "benchmarks/plain.h"

enum { kLength = 10000 };
static char from[kLength];
static char to[kLength];
static uint16_t row[kLength + 1];

uint64_t run(void) {
  uint64_t seed = 6;
  for (int i = 0; i < kLength; ++i) {
    from[i] = "acgt"[next_random(&seed) % 4];
    to[i] = "acgt"[next_random(&seed) % 4];
    row[i + 1] = i + 1;
  }
  for (int i = 0; i < kLength; ++i) {
    int diagonal = row[0]++;
    for (int j = 0; j < kLength; ++j) {
      int best = diagonal + (from[i] != to[j]);
      diagonal = row[j + 1];
      if (diagonal + 1 < best) best = diagonal + 1;
      if (row[j] + 1 < best) best = row[j] + 1;
      row[j + 1] = best;
    }
  }
  return row[kLength];
}
