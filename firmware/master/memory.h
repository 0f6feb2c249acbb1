// The device memory that a host's command may name.
#pragma once

#include "firmware/common/board.h"

static inline bool is_host_dram(uint64_t address, uint64_t size) {
  return lies_in(address, size, ET_HOST_DRAM_BASE, dram_end());
}

/// Within the L2 scratchpad of one compute shire.
static inline bool is_scratchpad(uint64_t address, uint64_t size) {
  const uint64_t shire = (address - ET_SCRATCHPAD_BASE) / ET_SCRATCHPAD_SHIRE_STRIDE;
  return shire < BOARD->compute_shires &&
         lies_in(address % ET_SCRATCHPAD_SHIRE_STRIDE, size, 0, (uint64_t)BOARD->scratchpad_kib << 10);
}
