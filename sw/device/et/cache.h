// Cache operations by address. They act on every 64-byte line that the range touches.
#pragma once

#include "et/isa.h"
#include "firmware/abi/address_map.h"

enum EtCacheLevel { kEtL1 = 0, kEtL2 = 1, kEtL3 = 2, kEtMemory = 3 };

/// One command covers at most 16 lines.
#define ET_FOR_LINES(csr, level, address, bytes)                                                               \
  for (uint64_t line_ = (uint64_t)(address) / ET_CACHE_LINE,                                                   \
                end_ = ((uint64_t)(address) + (bytes) + ET_CACHE_LINE - 1) / ET_CACHE_LINE;                    \
       line_ < end_; line_ += 16) {                                                                            \
    const uint64_t count_ = end_ - line_ < 16 ? end_ - line_ : 16;                                             \
    ET_WRITE_CSR_WITH_X31(csr, (uint64_t)(level) << 58 | line_ * ET_CACHE_LINE | (count_ - 1), ET_CACHE_LINE); \
  }

/// Writes dirty data out to `level` and drops the nearer copies, so the next read sees what others put there.
/// A scratchpad address can go no further than kEtL2.
static inline void et_evict(const volatile void* address, size_t bytes, enum EtCacheLevel level) {
  et_fence();
  ET_FOR_LINES(ET_CSR_EVICT_VA, level, address, bytes)
  et_wait(kEtCacheOperations);
}

/// Writes dirty data out to `level` and keeps the nearer copies.
static inline void et_flush(const volatile void* address, size_t bytes, enum EtCacheLevel level) {
  et_fence();
  ET_FOR_LINES(ET_CSR_FLUSH_VA, level, address, bytes)
  et_wait(kEtCacheOperations);
}

/// Starts to fetch into `level`. Wait for it with kEtPrefetch0.
static inline void et_prefetch(const volatile void* address, size_t bytes, enum EtCacheLevel level) {
  ET_FOR_LINES(ET_CSR_PREFETCH_VA, level, address, bytes)
}
