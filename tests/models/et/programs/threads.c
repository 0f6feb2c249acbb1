// Enabling, stopping and resetting harts, exclusive mode and shared CSRs. Starts on both threads of one minion.
#include "check.h"
#include "et/atomic.h"
#include "et/sync.h"

#define LATE_MINION 8  // the first of neighbourhood 1
#define NEIGHBOURHOOD_1_ENABLE (1 << 10)
#define ESR_THREAD1_DISABLE 0x1C0340010
#define SATP (UINT64_C(8) << 60 | 0x1234)

static volatile uint64_t starts, turns, sibling_turns, done;

static uint64_t progress(volatile uint64_t* count) {
  const uint64_t before = et_load_global_64(count);
  idle_for(2000);
  return et_load_global_64(count) - before;
}

static void count_until_done(volatile uint64_t* count) {
  while (et_load_global_64(&done) == 0) et_atomic_add_global_64(count, 1);
}

static void control_late_minion(void) {
  const uint64_t stopped = OWN_REGISTER(ESR_THREAD0_DISABLE);
  const uint64_t running = stopped & ~(1 << LATE_MINION);
  CHECK_EQUAL(stopped, 0xFFFFFFFE);
  CHECK_EQUAL(progress(&turns), 0);
  OWN_REGISTER(ESR_THREAD0_DISABLE) = running;
  CHECK(progress(&turns) > 0);
  OWN_REGISTER(ESR_THREAD0_DISABLE) = running;
  OWN_REGISTER(ESR_THREAD0_DISABLE) = stopped;
  CHECK_EQUAL(progress(&turns), 0);
  OWN_REGISTER(ESR_THREAD0_DISABLE) = running;
  CHECK(progress(&turns) > 0);
  CHECK_EQUAL(et_load_global_64(&starts), 1);

  OWN_REGISTER(ESR_CONFIG) &= ~NEIGHBOURHOOD_1_ENABLE;
  CHECK_EQUAL(progress(&turns), 0);
  OWN_REGISTER(ESR_CONFIG) |= NEIGHBOURHOOD_1_ENABLE;
  CHECK(progress(&turns) > 0);
  CHECK_EQUAL(et_load_global_64(&starts), 2);
}

int main(void) {
  if (et_hart() == 2 * LATE_MINION) {
    et_atomic_add_global_64(&starts, 1);
    ET_WRITE_CSR(satp, SATP);
    count_until_done(&turns);
  } else if (et_hart() == 2 * LATE_MINION + 1) {
    CHECK_EQUAL(ET_READ_CSR(satp), SATP);
    et_store_global_64(&done, 1);
  } else if (et_hart() == 1) {
    count_until_done(&sibling_turns);
    CHECK_EQUAL(ET_READ_CSR(satp), SATP);
    return checked();
  } else {
    CHECK(progress(&sibling_turns) > 0);
    ET_WRITE_CSR(ET_CSR_EXCL_MODE, 1);
    CHECK_EQUAL(progress(&sibling_turns), 0);
    __asm__ volatile("wfi");  // does not sleep in exclusive mode
    ET_WRITE_CSR(ET_CSR_EXCL_MODE, 0);
    CHECK(progress(&sibling_turns) > 0);

    control_late_minion();
    ET_WRITE_CSR(satp, SATP);
    OWN_REGISTER(ESR_THREAD1_DISABLE) &= ~(1 << LATE_MINION);
  }
  return 0;
}
