// Checks for bare-metal test programs, and a trap handler that records each trap and goes on.
#pragma once

#include "et/hart.h"
#include "et/print.h"

#define CSR_MATP 0x7C0
#define CSR_MINSTMASK 0x7CD
#define CSR_MINSTMATCH 0x7CE
#define CSR_TEX_SEND 0x807
#define CSR_LOCK_VA 0x8DF

#define OWN_REGISTER(address) (*et_system_register(address, ET_OWN_SHIRE))
#define ESR_FEATURES 0x1C0340000
#define ESR_CONFIG 0x1C0340008
#define ESR_THREAD0_DISABLE 0x1C0340240
#define ESR_IPI_TRIGGER 0x1C0340090
#define ESR_IPI_CLEAR 0x1C0340098
#define ESR_PROTECTION 0x1C0100020

/// DRAM that every mode may use.
#define OPEN_MEMORY 0x8010000000

enum Mode { kUser = 0, kSupervisor = 1, kMachine = 3 };
enum Cause {
  kFetchAccess = 1,
  kIllegal = 2,
  kBreakpoint = 3,
  kLoadAccess = 5,
  kStoreAccess = 7,
  kUserCall = 8,
  kSupervisorCall = 9,
  kMachineCall = 11,
  kFetchPage = 12,
  kLoadPage = 13,
  kStorePage = 15,
  kEmulate = 30,
};
#define INTERRUPT(number) (UINT64_C(1) << 63 | (number))

static inline void check_equal(uint64_t actual, uint64_t expected, const char* text, int line) {
  if (actual == expected) return;
  et_printf("line %d: %s is 0x%lx, not 0x%lx\n", line, text, actual, expected);
  ET_WRITE_CSR(ET_CSR_VALIDATION0, 0x50BAD000);
}
#define CHECK_EQUAL(actual, expected) check_equal((uint64_t)(actual), (uint64_t)(expected), #actual, __LINE__)
#define CHECK(condition) CHECK_EQUAL(!!(condition), 1)

/// Tells the test that the program came to its end, and gives the result of `main`.
static inline int checked(void) {
  et_printf("checked\n");
  return 0;
}

/// How a call ended. A call that returns ends in the `ecall` of its mode.
struct Outcome {
  uint64_t cause;
  uint64_t value;  ///< Of the trap, or else the call's result.
};

/// Runs the code at `address` in `mode` with two arguments, until its first trap or interrupt.
struct Outcome run_in_mode(uint64_t first, uint64_t second, uint64_t address, enum Mode mode);

/// Short routines that end in `ecall`. They may be copied to any place.
extern const char snippets[], snippets_end[];
extern const char load_snippet[], store_snippet[], atomic_snippet[], counter_snippet[], stall_snippet[];

/// Copies them to `place`, and gives what to add to their addresses.
static inline uint64_t copy_snippets(uint64_t place) {
  for (const char* from = snippets; from != snippets_end; ++from) ((volatile char*)place)[from - snippets] = *from;
  ET_WRITE_CSR(ET_CSR_CACHE_INVALIDATE, 1);
  return place - (uint64_t)snippets;
}

static inline void idle_for(uint64_t turns) {
  for (uint64_t turn = 0; turn < turns; ++turn) __asm__ volatile("");
}
