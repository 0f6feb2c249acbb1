// The console that simulators give bare-metal programs, through the validation1 CSR.
#include "et/isa.h"
#include "et/print.h"
#include "firmware/abi/kernel.h"

void et_printf(const char* format, ...) {
  char text[kEtTraceMaxString];
  va_list arguments;
  va_start(arguments, format);
  const size_t length = et_format(text, sizeof text, format, arguments);
  va_end(arguments);
  for (size_t i = 0; i < length; ++i) ET_WRITE_CSR(ET_CSR_VALIDATION1, UINT64_C(1) << 56 | (uint8_t)text[i]);
}

void et_report_trap(void) {
  et_printf("hart %lu trapped at 0x%lx: cause %lu, value 0x%lx\n", ET_READ_CSR(mhartid), ET_READ_CSR(mepc),
            ET_READ_CSR(mcause), ET_READ_CSR(mtval));
}
