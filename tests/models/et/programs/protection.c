// The memory map's rules, under each setting of MPROT.
#include "check.h"

#define DRAM 0x8000000000
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define MACHINE_DATA (DRAM + 4 * MIB)
#define SUPERVISOR_CODE (DRAM + 8 * MIB)
#define SUPERVISOR_DATA (DRAM + 16 * MIB)
#define MAILBOX 0x20007000

enum Protection { kReset = 0x13, kNoOsBox = 0x08, kSecure = 0x40 };

/// Where each mode finds the snippets.
static uint64_t shifts[4];

static uint64_t outcome_of(const char* snippet, enum Mode mode, uint64_t address) {
  const struct Outcome outcome = run_in_mode(address, 0, (uint64_t)snippet + shifts[mode], mode);
  if (outcome.cause == kUserCall + mode) return 0;
  CHECK_EQUAL(outcome.value, address);
  return outcome.cause;
}
#define LOAD(mode, address) outcome_of(load_snippet, mode, address)
#define STORE(mode, address) outcome_of(store_snippet, mode, address)
#define FETCH(mode, shift) run_in_mode(OPEN_MEMORY, 0, (uint64_t)load_snippet + (shift), mode).cause

static void check_regions(void) {
  CHECK_EQUAL(LOAD(kMachine, MACHINE_DATA), 0);
  CHECK_EQUAL(LOAD(kSupervisor, MACHINE_DATA), kLoadAccess);
  CHECK_EQUAL(STORE(kUser, SUPERVISOR_DATA), 0);
  CHECK_EQUAL(STORE(kUser, SUPERVISOR_CODE - 8), kStoreAccess);
  CHECK_EQUAL(FETCH(kUser, 0), kFetchAccess);
  CHECK_EQUAL(LOAD(kMachine, DRAM + 16 * GIB - 8), 0);
  CHECK_EQUAL(LOAD(kMachine, DRAM + 16 * GIB), kLoadAccess);
  CHECK_EQUAL(LOAD(kMachine, 0xC000000000), kLoadAccess);
  CHECK_EQUAL(LOAD(kMachine, 0x200000000), kLoadAccess);
  CHECK_EQUAL(LOAD(kMachine, 0x40400000), kLoadAccess);

  CHECK_EQUAL(LOAD(kMachine, MAILBOX), 0);
  CHECK_EQUAL(LOAD(kMachine, MAILBOX + 4), kLoadAccess);
  CHECK_EQUAL(LOAD(kSupervisor, MAILBOX), kLoadAccess);
  CHECK_EQUAL(outcome_of(atomic_snippet, kMachine, MAILBOX), kStoreAccess);

  CHECK_EQUAL(LOAD(kUser, ET_ESR_BARRIERS), 0);
  CHECK_EQUAL(LOAD(kSupervisor, ESR_FEATURES), kLoadAccess);
  CHECK_EQUAL(LOAD(kMachine, 0x180340000), kLoadAccess);
}

static void check_aliases(void) {
  volatile uint64_t* const word = (volatile uint64_t*)OPEN_MEMORY;
  *word = 77;
  CHECK_EQUAL(*(volatile uint64_t*)(OPEN_MEMORY | UINT64_C(0xABC) << 40), 77);

  ((volatile uint64_t*)et_scratchpad(0))[3] = 5;
  CHECK_EQUAL(((volatile uint64_t*)et_scratchpad(127))[3], 5);
  // Line 33 of the interleaved view is line 1 of shire 1.
  *(volatile uint64_t*)(0xC0000000 + 33 * 64 + 8) = 6;
  CHECK_EQUAL(((volatile uint64_t*)et_scratchpad(1))[9], 6);
  CHECK_EQUAL(outcome_of(atomic_snippet, kMachine, (uint64_t)et_scratchpad(0)), kStoreAccess);
}

static void check_cache_operations(void) {
  // The third line lies past the end of DRAM, so the command stops there, without a trap.
  volatile uint64_t* const last_lines = (volatile uint64_t*)(DRAM + 16 * GIB - 128);
  last_lines[0] = last_lines[15] = 1;
  ET_WRITE_CSR_WITH_X31(CSR_LOCK_VA, (uint64_t)last_lines | 2, 64);
  et_wait(kEtCacheOperations);
  CHECK_EQUAL(last_lines[0] | last_lines[15], 0);
  CHECK_EQUAL(ET_READ_CSR(ET_CSR_TENSOR_ERROR), 1 << 7);
}

static void check_settings(uint64_t open_shift, uint64_t supervisor_shift) {
  OWN_REGISTER(ESR_PROTECTION) = 0x01;  // 8 GiB, and I/O for supervisors
  CHECK_EQUAL(LOAD(kMachine, DRAM + 8 * GIB), kLoadAccess);
  CHECK_EQUAL(LOAD(kSupervisor, MAILBOX), 0);
  CHECK_EQUAL(LOAD(kUser, MAILBOX), kLoadAccess);

  OWN_REGISTER(ESR_PROTECTION) = kReset | kNoOsBox;
  CHECK_EQUAL(LOAD(kMachine, OPEN_MEMORY), kLoadAccess);
  CHECK_EQUAL(LOAD(kMachine, DRAM + 4 * GIB), 0);
  CHECK_EQUAL(FETCH(kUser, open_shift), kFetchAccess);

  // This program's own data and stack turn read-only, so nothing between these two writes may store to them.
  OWN_REGISTER(ESR_PROTECTION) = kReset | kSecure;
  const uint64_t store = (uint64_t)store_snippet;
  const uint64_t load = (uint64_t)load_snippet;
  const uint64_t machine_code_store = run_in_mode(DRAM, 0, store, kMachine).cause;
  const uint64_t supervisor_code_load = run_in_mode(SUPERVISOR_CODE, 0, load + supervisor_shift, kSupervisor).cause;
  const uint64_t supervisor_code_store = run_in_mode(SUPERVISOR_CODE, 0, store + supervisor_shift, kSupervisor).cause;
  const uint64_t user_load = run_in_mode(SUPERVISOR_DATA, 0, load + open_shift, kUser).cause;
  const uint64_t supervisor_fetch = FETCH(kSupervisor, open_shift);
  OWN_REGISTER(ESR_PROTECTION) = kReset;

  CHECK_EQUAL(machine_code_store, kStoreAccess);
  CHECK_EQUAL(supervisor_code_load, kSupervisorCall);
  CHECK_EQUAL(supervisor_code_store, kStoreAccess);
  CHECK_EQUAL(user_load, kLoadAccess);
  CHECK_EQUAL(supervisor_fetch, kFetchAccess);
}

int main(void) {
  shifts[kUser] = copy_snippets(OPEN_MEMORY + 0x1000);
  shifts[kSupervisor] = shifts[kUser];
  check_regions();
  check_aliases();
  check_cache_operations();
  check_settings(shifts[kUser], copy_snippets(SUPERVISOR_CODE + 0x1000));
  return checked();
}
