// Which CSRs exist, and which features they need.
#include "check.h"

/// Those that machine mode can read after reset, from csrs.h of the vendor's emulator. The ports are off.
static const uint16_t kRanges[][2] = {
    {0x001, 0x003}, {0x100, 0x100}, {0x104, 0x106}, {0x140, 0x144}, {0x180, 0x180}, {0x300, 0x306}, {0x323, 0x344},
    {0x7A0, 0x7A2}, {0x7C0, 0x7C0}, {0x7CD, 0x7CE}, {0x7D0, 0x7D0}, {0x7D2, 0x7D3}, {0x7D5, 0x7D5}, {0x7E0, 0x7E0},
    {0x7F9, 0x7F9}, {0x7FB, 0x7FB}, {0x7FD, 0x7FD}, {0x7FF, 0x806}, {0x808, 0x808}, {0x810, 0x810}, {0x81F, 0x822},
    {0x830, 0x830}, {0x83F, 0x840}, {0x85F, 0x85F}, {0x87F, 0x87F}, {0x89F, 0x89F}, {0x8BF, 0x8BF}, {0x8D0, 0x8D3},
    {0x8DF, 0x8DF}, {0x8FF, 0x8FF}, {0x9CC, 0x9CF}, {0xB00, 0xB00}, {0xB02, 0xB1F}, {0xC00, 0xC00}, {0xC02, 0xC08},
    {0xCC0, 0xCC0}, {0xCD0, 0xCD0}, {0xF11, 0xF14}, {0xFC0, 0xFC0}};

enum Operation { kWrite = 1, kRead = 2 };

static bool allowed(enum Operation operation, uint32_t number) {
  volatile uint32_t* const code = (volatile uint32_t*)OPEN_MEMORY;
  code[0] = number << 20 | operation << 12 | 0x73;  // with x0 for both registers
  code[1] = 0x73;                                   // ecall
  ET_WRITE_CSR(ET_CSR_CACHE_INVALIDATE, 1);
  return run_in_mode(0, 0, OPEN_MEMORY, kMachine).cause == kMachineCall;
}

static void check_feature(uint64_t bit, enum Operation operation, uint32_t number) {
  OWN_REGISTER(ESR_FEATURES) = 0;
  CHECK(allowed(operation, number));
  OWN_REGISTER(ESR_FEATURES) = bit;
  CHECK(!allowed(operation, number));
}

int main(void) {
  for (uint32_t number = 0; number < 4096; ++number) {
    bool listed = false;
    for (size_t i = 0; i < sizeof kRanges / sizeof kRanges[0]; ++i) {
      listed |= kRanges[i][0] <= number && number <= kRanges[i][1];
    }
    CHECK_EQUAL(number << 4 | allowed(kRead, number), number << 4 | listed);
  }
  check_feature(0x01, kRead, CSR_TEX_SEND);
  check_feature(0x02, kWrite, ET_CSR_FLB);
  check_feature(0x04, kWrite, ET_CSR_EVICT_VA);
  check_feature(0x08, kRead, ET_CSR_UCACHE_CONTROL);
  check_feature(0x20, kWrite, CSR_LOCK_VA);
  return checked();
}
