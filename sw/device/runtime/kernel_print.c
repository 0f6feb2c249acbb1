// Appends text to this hart's part of the launch's trace buffer.
#include "et/hart.h"
#include "et/print.h"
#include "firmware/abi/kernel.h"

void et_printf(const char* format, ...) {
  struct EtTraceControlBlock* trace = (struct EtTraceControlBlock*)ET_TRACE_CONTROL_BLOCKS + et_worker_index(et_hart());
  if (trace->disabled) return;

  const uint32_t start = trace->short_header ? sizeof(uint32_t) : sizeof(struct EtTraceBufferHeader);
  if (trace->size < start + sizeof(struct EtTraceRecord) + 8) return;
  const uint32_t longest = (trace->size - start - sizeof(struct EtTraceRecord)) & ~7U;

  char text[kEtTraceMaxString];
  va_list arguments;
  va_start(arguments, format);
  size_t size = 1 + et_format(text, longest < sizeof text ? longest : sizeof text, format, arguments);
  va_end(arguments);
  while (size % 8 != 0) text[size++] = '\0';

  // A full part starts again, as with the vendor's et_printf.
  if (trace->size - trace->used < sizeof(struct EtTraceRecord) + size) trace->used = start;
  struct EtTraceRecord* record = (struct EtTraceRecord*)(trace->base + trace->used);
  *record = (struct EtTraceRecord){et_cycles(), size, et_hart(), kEtTraceRecordString};
  __builtin_memcpy(record + 1, text, size);
  trace->used += sizeof *record + size;
}
