// Programs that lean on one part of the minion. They run on every hart of shire 0.
#pragma once

#include "et/hart.h"
#include "et/tensor.h"

enum { kInputBytes = 1 << 20, kResultBytesPerHart = 1024 };

/// scripts/bench loads random fp32 values here, and random fp16 values at the second address.
static inline const char* floats(void) { return (const char*)0x8100000000; }
static inline const char* halves(void) { return (const char*)0x8101000000; }
static inline char* result(void) { return (char*)0x8102000000 + et_hart() * kResultBytesPerHart; }

/// Runs `body` on each 32 bytes of the floats, which it finds in f0. It accumulates in f1, and may use f2 to f7,
/// and %1 for the address of the floats.
#define OVER_FLOATS(passes, setup, body)                                                              \
  do {                                                                                                \
    __asm__ volatile("fbci.pi f1, 0\n" setup : : : ET_VECTOR_REGISTERS);                              \
    for (int pass = 0; pass < (passes); ++pass) {                                                     \
      for (const char* next = floats(); next < floats() + kInputBytes; next += 32) {                  \
        __asm__ volatile("flq2 f0, 0(%0)\n" body : : "r"(next), "r"(floats()) : ET_VECTOR_REGISTERS); \
      }                                                                                               \
    }                                                                                                 \
    __asm__ volatile("fsq2 f1, 0(%0)" : : "r"(result()) : "memory");                                  \
  } while (0)

/// A chain of full-size multiplies on thread 0, each with newly loaded tiles of A and B.
static inline int multiply_tiles(uint64_t type, uint64_t interleave, uint64_t last_pass, int steps) {
  enum { kLine = 64, kTileBytes = kEtTensorRows * kLine, kLineOfB = 16 };
  if (et_thread() != 0) return 0;
  for (int step = 0; step < steps; ++step) {
    const char* tile = halves() + (et_hart() + step) * kTileBytes % (kInputBytes / 2);
    et_tensor_load(0, tile, kLine, kEtTensorRows, kEtTensorLoad0, 0);
    et_tensor_load(kLineOfB, tile + kInputBytes / 4, kLine, kEtTensorRows, kEtTensorLoad0, interleave);
    et_wait(kEtTensorLoad0);
    et_tensor_multiply(0, kEtTensorRows, kEtTensorRows, kEtTensorRows,
                       type | ET_MULTIPLY_B_AT_LINE(kLineOfB) | (step == 0 ? ET_MULTIPLY_FIRST_PASS : 0) |
                           (step == steps - 1 ? last_pass : 0));
    et_tensor_finish_multiply();
  }
  et_tensor_store(result(), kLine, kEtTensorRows);
  et_wait(kEtTensorStore);
  return et_tensor_errors() != 0;
}
