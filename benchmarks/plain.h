// Plain RV64IMFC programs, which run the same on a minion and under QEMU.
#pragma once

#include <stddef.h>
#include <stdint.h>

/// Each program defines this. The result is printed, so that the simulators can be compared.
uint64_t run(void);

static inline uint32_t next_random(uint64_t* state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return *state >> 33;
}
