// The event counters. Runs on thread 0 of two minions of one neighbourhood.
#include "check.h"
#include "et/sync.h"

enum Event { kNone, kCycles, kInstructionsOfThread0 };

/// What a counter gains across 100 instructions and one read.
#define GAIN(counter)                                                                       \
  ({                                                                                        \
    uint64_t before, after;                                                                 \
    __asm__ volatile("csrr %0, " #counter "\n .rept 100\n nop\n .endr\n csrr %1, " #counter \
                     : "=&r"(before), "=r"(after));                                         \
    after - before;                                                                         \
  })

static void hand_over(void) {
  et_credit_send(0, 0, 0, et_hart() == 0 ? 2 : 1);
  et_credit_take(0);
}

static void second_minion(void) {
  et_credit_send(0, 0, 0, 1);
  et_credit_take(0);
  CHECK(ET_READ_CSR(mhpmcounter3) - 1000000 < 1000);
  ET_WRITE_CSR(mhpmevent3, kCycles);
  idle_for(5000);
  hand_over();
}

int main(void) {
  if (et_hart() != 0) {
    second_minion();
    return 0;
  }
  et_credit_take(0);
  CHECK_EQUAL(GAIN(hpmcounter3), 101);
  CHECK_EQUAL(GAIN(hpmcounter4), 101);
  CHECK_EQUAL(GAIN(hpmcounter5), 0);
  CHECK_EQUAL(ET_READ_CSR(mcycle) | ET_READ_CSR(minstret) | ET_READ_CSR(mhpmcounter9), 0);

  // A counter keeps its value when its event changes.
  ET_WRITE_CSR(mhpmevent3, kNone);
  ET_WRITE_CSR(mhpmcounter3, 1000000);
  CHECK_EQUAL(GAIN(hpmcounter3), 0);
  ET_WRITE_CSR(mhpmevent3, kCycles);

  // Cycles pass while a hart waits, and the neighbourhood's minions add to one count.
  const uint64_t instructions = ET_READ_CSR(hpmcounter4);
  hand_over();
  CHECK(ET_READ_CSR(hpmcounter3) > 1000000 + 2 * 10000);
  CHECK(ET_READ_CSR(hpmcounter4) - instructions - 10000 < 1000);
  CHECK_EQUAL(GAIN(hpmcounter3), 202);

  const uint64_t read = (uint64_t)counter_snippet + copy_snippets(OPEN_MEMORY);
  CHECK_EQUAL(run_in_mode(0, 0, read, kUser).cause, kUserCall);
  ET_WRITE_CSR(scounteren, 0);
  CHECK_EQUAL(run_in_mode(0, 0, read, kUser).cause, kIllegal);
  CHECK_EQUAL(run_in_mode(0, 0, read, kSupervisor).cause, kSupervisorCall);
  et_credit_send(0, 0, 0, 2);
  return checked();
}
