// The L1's mode and locks change in the order of time, whichever thread runs ahead. Starts on both threads of a minion.
#include "check.h"

#define CSR_PORTCTRL0 0x9CC
#define CSR_PORTHEAD0 0xCC8
#define ESR_PORT0_OF_HART_1 0x100001800
#define FIRST_SET_OF_THREAD_1 14
#define BUS_ERROR (1 << 23)

int main(void) {
  if (et_thread() == 0) return 0;  // Its start-up code changes the mode, which drops every lock.

  const uint64_t enabled_with_8_byte_messages = 3 << 5 | 1;
  ET_WRITE_CSR(ET_CSR_LOCK_SW, OPEN_MEMORY);
  ET_WRITE_CSR(CSR_PORTCTRL0, FIRST_SET_OF_THREAD_1 << 16 | enabled_with_8_byte_messages);
  OWN_REGISTER(ESR_PORT0_OF_HART_1) = 42;
  CHECK_EQUAL(ET_READ_CSR(CSR_PORTHEAD0), 0);
  CHECK_EQUAL(*(volatile uint64_t*)OPEN_MEMORY, 42);

  // A port cannot be read from the bus.
  CHECK_EQUAL(ET_READ_CSR(mip), 0);
  (void)OWN_REGISTER(ESR_PORT0_OF_HART_1);
  CHECK_EQUAL(ET_READ_CSR(mip), BUS_ERROR);
  return checked();
}
