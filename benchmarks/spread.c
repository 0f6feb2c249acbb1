// A fixed amount of work, dealt evenly to HARTS harts: Collatz path lengths, stored in an array.
#include "et/hart.h"

#ifndef HARTS
#define HARTS 2048
#endif

enum { kNumbers = 1 << 21 };

int main(void) {
  uint32_t* lengths = (uint32_t*)0x8102000000;
  const uint64_t first = et_hart() * (kNumbers / HARTS);
  for (uint64_t start = first; start < first + kNumbers / HARTS; ++start) {
    uint32_t length = 0;
    for (uint64_t n = start + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++length;
    lengths[start] = length;
  }
  return 0;
}
