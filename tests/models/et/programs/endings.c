// The ways in which a run ends. The test chooses one by loading a word at OPEN_MEMORY.
#include "check.h"
#include "et/sync.h"

enum Ending { kPass = 'p', kFail = 'f', kEndAll = 'e', kCredit = 'c', kMessage = 'm', kSleep = 's', kTrap = 't' };

#define CSR_PORTCTRL1 0x9CD
#define CSR_PORTHEAD1 0xCC9

int main(void) {
  const char ending = *(volatile char*)OPEN_MEMORY;
  if (et_hart() == 0) {
    et_printf("one ");
    idle_for(1000);
    et_printf("line\nand no newline");
    if (ending == kEndAll) et_credit_take(0);
    return 0;
  }
  et_printf("another line\n");
  idle_for(5000);
  switch (ending) {
    case kFail: return 1;
    case kEndAll: et_printf("\4"); return 1;
    case kCredit: et_credit_take(1); return 1;
    case kMessage: ET_WRITE_CSR(CSR_PORTCTRL1, 1); return (int)ET_READ_CSR(CSR_PORTHEAD1) + 1;
    case kSleep: __asm__ volatile("wfi"); return 1;
    case kTrap: __asm__ volatile("csrw mtvec, zero\n unimp"); return 1;
    default: return ending != kPass;
  }
}
