#include "firmware/common/devices.h"

#include "et/print.h"

enum UartRegister { kUartData = 0x0, kUartInterrupts = 0x4, kUartFifoControl = 0x8, kUartStatus = 0x14 };
enum UartBit { kUartFifoOn = 1, kUartReportFifoFull = 1 << 7, kUartFifoFull = 1 << 5 };

void console_open(uint64_t uart) {
  write32(uart + kUartFifoControl, kUartFifoOn);
  write32(uart + kUartInterrupts, kUartReportFifoFull);
}

void console_print(uint64_t uart, const char* format, ...) {
  char line[128];
  va_list arguments;
  va_start(arguments, format);
  const size_t length = et_format(line, sizeof line, format, arguments);
  va_end(arguments);
  for (size_t i = 0; i < length; ++i) {
    while (read32(uart + kUartStatus) & kUartFifoFull) continue;
    write32(uart + kUartData, (uint8_t)line[i]);
  }
}

static uint64_t plic_threshold(struct PlicContext context) { return context.base + 0x200000 + 0x1000 * context.number; }

void plic_enable(struct PlicContext context, uint32_t source) {
  const uint64_t enables = context.base + 0x2000 + 0x80 * context.number + source / 32 * 4;
  write32(context.base + 4 * source, 1);
  write32(plic_threshold(context), 0);
  write32(enables, read32(enables) | 1U << source % 32);
}

uint32_t plic_claim(struct PlicContext context) { return read32(plic_threshold(context) + 4); }

void plic_complete(struct PlicContext context, uint32_t source) { write32(plic_threshold(context) + 4, source); }

void wait_for_doorbell(enum ServiceDoorbell doorbell) {
  const struct PlicContext plic = {0x50000000, 0};
  plic_enable(plic, doorbell);
  ET_WRITE_CSR(mie, kMachineExternalInterrupt);
  uint32_t source = 0;
  while (source != doorbell) {
    sleep_until_interrupt();
    source = plic_claim(plic);
    if (source == 0) continue;
    write32(source == kDoorbellFromHost ? 0x3000A000 : 0x20002000, ~0U);
    et_fence();
    plic_complete(plic, source);
  }
}

void send_msi(enum EtMsiVector vector) {
  const uint64_t trigger = 0x7F80001018;
  et_fence();
  write32(trigger, 1U << vector);
  write32(trigger, 0);
}

void open_host_window(enum HostWindow window, uint32_t bar, uint64_t offset, uint64_t target, uint64_t size) {
  const uint64_t bar_register = PCIE_CONTROLLER + 0x10 + 4 * bar;
  const uint64_t base = ((uint64_t)read32(bar_register + 4) << 32 | (read32(bar_register) & ~0xFU)) + offset;
  const uint64_t iatu = PCIE_CONTROLLER + 0x300100 + 0x200 * window;
  const uint32_t limit_has_64_bits = 1U << 13;
  const uint32_t enabled = 1U << 31;
  write32_pair(iatu + 0x8, iatu + 0xC, base);
  write32_pair(iatu + 0x10, iatu + 0x20, base + size - 1);
  write32_pair(iatu + 0x14, iatu + 0x18, target);
  write32(iatu, limit_has_64_bits);
  write32(iatu + 0x4, enabled);
}
