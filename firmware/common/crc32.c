#include "firmware/common/crc32.h"

// A byte's entry is the XOR of the entries of its bits.
#define BIT(byte, bit, entry) ((byte) >> (bit)&1 ? (entry) : 0U)
#define ENTRY(n)                                                                                       \
  (BIT(n, 0, 0x77073096U) ^ BIT(n, 1, 0xEE0E612CU) ^ BIT(n, 2, 0x076DC419U) ^ BIT(n, 3, 0x0EDB8832U) ^ \
   BIT(n, 4, 0x1DB71064U) ^ BIT(n, 5, 0x3B6E20C8U) ^ BIT(n, 6, 0x76DC4190U) ^ BIT(n, 7, 0xEDB88320U))
#define ENTRIES_4(n) ENTRY(n), ENTRY((n) + 1), ENTRY((n) + 2), ENTRY((n) + 3)
#define ENTRIES_16(n) ENTRIES_4(n), ENTRIES_4((n) + 4), ENTRIES_4((n) + 8), ENTRIES_4((n) + 12)
#define ENTRIES_64(n) ENTRIES_16(n), ENTRIES_16((n) + 16), ENTRIES_16((n) + 32), ENTRIES_16((n) + 48)

static const uint32_t kTable[256] = {ENTRIES_64(0), ENTRIES_64(64), ENTRIES_64(128), ENTRIES_64(192)};

uint32_t crc32(const volatile void* data, size_t size) {
  const volatile uint64_t __attribute__((may_alias))* words = data;
  uint64_t state = UINT32_MAX;
  for (size_t i = 0; i < size / 8; ++i) {
    state ^= words[i];
#pragma GCC unroll 8
    for (int byte = 0; byte < 8; ++byte) state = state >> 8 ^ kTable[state & 0xFF];
  }
  return ~(uint32_t)state;
}
