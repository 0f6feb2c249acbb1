// Appends text to this hart's part of the launch's trace buffer.
#include "et/hart.h"
#include "et/print.h"
#include "firmware/abi/kernel.h"

void et_printf(const char* format, ...) {
  struct EtTraceControlBlock* trace = (struct EtTraceControlBlock*)ET_TRACE_CONTROL_BLOCKS + et_worker_index(et_hart());
  if (trace->disabled) return;

  // A full part keeps its earliest text, and cuts short the line that fills it.
  const uint32_t room = trace->size - trace->used;
  if (room < sizeof(struct EtTraceRecord) + 8) return;
  const uint32_t text_room = (room - sizeof(struct EtTraceRecord)) & ~7U;

  struct EtTraceRecord* record = (struct EtTraceRecord*)(trace->base + trace->used);
  char* text = (char*)(record + 1);
  va_list arguments;
  va_start(arguments, format);
  size_t size = 1 + et_format(text, text_room < kEtTraceMaxString ? text_room : kEtTraceMaxString, format, arguments);
  va_end(arguments);
  while (size % 8 != 0) text[size++] = '\0';

  *record = (struct EtTraceRecord){et_cycles(), size, et_hart(), kEtTraceRecordString};
  trace->used += sizeof *record + size;
}
