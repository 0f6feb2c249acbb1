// Where a hart is on the chip, and its place among the harts of a launch.
#pragma once

#include "et/isa.h"
#include "firmware/abi/address_map.h"

static inline uint64_t et_hart(void) {
  uint64_t hart;
  __asm__("csrr %0, " ET_EXPANDED_TEXT_OF(ET_CSR_HARTID) : "=r"(hart));
  return hart;
}

static inline uint64_t et_shire(void) { return et_hart() / ET_HARTS_PER_SHIRE; }
static inline uint64_t et_hart_in_shire(void) { return et_hart() % ET_HARTS_PER_SHIRE; }
static inline uint64_t et_minion_in_shire(void) { return et_hart_in_shire() / 2; }
/// Only thread 0 of a minion has the tensor unit.
static inline uint64_t et_thread(void) { return et_hart() % 2; }

static inline uint64_t et_count_bits(uint64_t mask) {
  mask -= mask >> 1 & 0x5555555555555555;
  mask = (mask & 0x3333333333333333) + (mask >> 2 & 0x3333333333333333);
  return ((mask + (mask >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
}

/// The harts of `shire` that run kernels, one bit each.
static inline uint64_t et_worker_harts(uint64_t shire) {
  return shire == ET_MASTER_SHIRE ? ~UINT64_C(0) << ET_MASTER_SHIRE_FIRMWARE_HARTS : ~UINT64_C(0);
}

/// The minions of `shire` that run kernels, one bit each.
static inline uint32_t et_worker_minions(uint64_t shire) {
  return shire == ET_MASTER_SHIRE ? ~0U << ET_MASTER_SHIRE_FIRMWARE_HARTS / 2 : ~0U;
}

static inline uint64_t et_worker_count(uint64_t shire) {
  return ET_HARTS_PER_SHIRE - (shire == ET_MASTER_SHIRE ? ET_MASTER_SHIRE_FIRMWARE_HARTS : 0);
}

/// How many harts a launch on `shire_mask` runs.
static inline uint64_t et_hart_count(uint64_t shire_mask) {
  const uint64_t firmware_harts = (shire_mask >> ET_MASTER_SHIRE & 1) * ET_MASTER_SHIRE_FIRMWARE_HARTS;
  return et_count_bits(shire_mask) * ET_HARTS_PER_SHIRE - firmware_harts;
}

/// This hart's number from 0 to et_hart_count() - 1. Half of it is its minion's number.
static inline uint64_t et_hart_rank(uint64_t shire_mask) {
  const uint64_t earlier_shires = et_count_bits(shire_mask & ((UINT64_C(1) << et_shire()) - 1));
  return (earlier_shires - 1) * ET_HARTS_PER_SHIRE + et_worker_count(et_shire()) + et_hart_in_shire();
}

/// The start of a shire's L2 scratchpad.
static inline void* et_scratchpad(uint64_t shire) {
  return (void*)(ET_SCRATCHPAD_BASE + shire * ET_SCRATCHPAD_SHIRE_STRIDE);
}
