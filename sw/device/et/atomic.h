// Atomics and uncached accesses. The caches are not coherent: a "local" operation acts at the shire's L2, and a
// "global" one at the line's home in L3 or in a scratchpad. Keep each 64-byte line to one scope.
//
//   et_atomic_OP_SCOPE_BITS(address, value)     OP: add swap and or xor min max minu maxu; returns the old value
//   et_compare_swap_SCOPE_BITS(address, expected, value)
//   et_load_SCOPE_BITS(address), et_store_SCOPE_BITS(address, value)
//
// SCOPE is local or global, BITS 32 or 64. None of them is a fence.
#pragma once

#include "et/isa.h"

#define ET_DEFINE_ATOMIC(op, scope, bits, suffix)                                                           \
  static inline uint##bits##_t et_atomic_##op##_##scope##_##bits(volatile uint##bits##_t* address,          \
                                                                 uint##bits##_t value) {                    \
    uint##bits##_t old;                                                                                     \
    __asm__ volatile("amo" #op suffix " %0, %z1, (%2)" : "=r"(old) : "rJ"(value), "r"(address) : "memory"); \
    return old;                                                                                             \
  }

// The fence lets the write of x31, the hidden operand, settle first (erratum 1.21).
#define ET_DEFINE_ATOMICS(scope, bits, suffix)                                                                   \
  ET_DEFINE_ATOMIC(add, scope, bits, suffix)                                                                     \
  ET_DEFINE_ATOMIC(swap, scope, bits, suffix)                                                                    \
  ET_DEFINE_ATOMIC(and, scope, bits, suffix)                                                                     \
  ET_DEFINE_ATOMIC(or, scope, bits, suffix)                                                                      \
  ET_DEFINE_ATOMIC(xor, scope, bits, suffix)                                                                     \
  ET_DEFINE_ATOMIC(min, scope, bits, suffix)                                                                     \
  ET_DEFINE_ATOMIC(max, scope, bits, suffix)                                                                     \
  ET_DEFINE_ATOMIC(minu, scope, bits, suffix)                                                                    \
  ET_DEFINE_ATOMIC(maxu, scope, bits, suffix)                                                                    \
  static inline uint##bits##_t et_load_##scope##_##bits(volatile uint##bits##_t* address) {                      \
    return et_atomic_or_##scope##_##bits(address, 0);                                                            \
  }                                                                                                              \
  static inline void et_store_##scope##_##bits(volatile uint##bits##_t* address, uint##bits##_t value) {         \
    et_atomic_swap_##scope##_##bits(address, value);                                                             \
  }                                                                                                              \
  static inline uint##bits##_t et_compare_swap_##scope##_##bits(volatile uint##bits##_t* address,                \
                                                                uint##bits##_t expected, uint##bits##_t value) { \
    uint##bits##_t old;                                                                                          \
    __asm__ volatile("mv x31, %1\n fence\n amocmpswap" suffix " %0, %2, (%3)"                                    \
                     : "=r"(old)                                                                                 \
                     : "r"(expected), "r"(value), "r"(address)                                                   \
                     : "x31", "memory");                                                                         \
    return old;                                                                                                  \
  }

ET_DEFINE_ATOMICS(local, 32, "l.w")
ET_DEFINE_ATOMICS(local, 64, "l.d")
ET_DEFINE_ATOMICS(global, 32, "g.w")
ET_DEFINE_ATOMICS(global, 64, "g.d")
