// Cache operations. Those by address act on every 64-byte line that the range touches.
#pragma once

#include "et/syscall.h"
#include "firmware/abi/address_map.h"

enum EtCacheLevel { kEtL1 = 0, kEtL2 = 1, kEtL3 = 2, kEtMemory = 3 };
enum EtL1Shape { kEtL1Sets = 16, kEtL1Ways = 4 };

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

/// For machine mode: evicts every way of some sets of this minion's L1. `options` are further bits of the command.
static inline void et_evict_l1_sets(uint64_t first_set, uint64_t sets, enum EtCacheLevel level, uint64_t options) {
  et_fence();
#pragma GCC unroll 4
  for (uint64_t way = 0; way < kEtL1Ways; ++way) {
    ET_WRITE_CSR(ET_CSR_EVICT_SW, options | (uint64_t)level << 58 | first_set << 14 | way << 6 | (sets - 1));
  }
  et_wait(kEtCacheOperations);
}

/// Writes this minion's whole L1 cache back to L2, and empties it.
static inline void et_evict_l1(void) {
#ifdef ET_BARE_METAL
  et_evict_l1_sets(0, kEtL1Sets, kEtL2, 0);
#else
  et_syscall(kEtSyscallEvictL1, 0, kEtL2, 0);
#endif
}
