// Small drivers for the devices that more than one image uses. docs/firmware.md lists the registers.
#pragma once

#include "et/isa.h"
#include "firmware/abi/directory.h"

#define SERVICE_UART 0x52022000
#define MASTER_UART 0x12002000
#define PCIE_CONTROLLER 0x7E80000000

/// Bits of mie and mip.
enum CoreInterrupt {
  kMachineSoftwareInterrupt = 1 << 3,
  kSupervisorExternalInterrupt = 1 << 9,
  kMachineExternalInterrupt = 1 << 11,
  kBusErrorInterrupt = 1 << 23,
};

static inline uint32_t read32(uint64_t address) { return *(volatile uint32_t*)address; }
static inline void write32(uint64_t address, uint32_t value) { *(volatile uint32_t*)address = value; }

static inline void write32_pair(uint64_t low_address, uint64_t high_address, uint64_t value) {
  write32(low_address, (uint32_t)value);
  write32(high_address, (uint32_t)(value >> 32));
}

/// Returns when an interrupt enabled in mie is pending. The firmware itself takes no traps for them.
static inline void sleep_until_interrupt(void) { __asm__ volatile("wfi" : : : "memory"); }

void console_open(uint64_t uart);
__attribute__((format(printf, 2, 3))) void console_print(uint64_t uart, const char* format, ...);

/// One target of an interrupt controller.
struct PlicContext {
  uint64_t base;
  uint64_t number;
};

void plic_enable(struct PlicContext context, uint32_t source);
/// The source to serve, or 0.
uint32_t plic_claim(struct PlicContext context);
void plic_complete(struct PlicContext context, uint32_t source);

enum ServiceDoorbell { kDoorbellFromMaster = 114, kDoorbellFromHost = 115 };

/// On the service processor: sleeps until `doorbell` rings, and clears it.
void wait_for_doorbell(enum ServiceDoorbell doorbell);

/// Interrupts the host, after this hart's earlier writes.
void send_msi(enum EtMsiVector vector);

enum HostWindow { kDramWindow, kMasterMailboxWindow, kServiceMailboxWindow, kDoorbellWindow };

/// Shows the host `size` bytes from `target`, at `offset` in BAR `bar`.
void open_host_window(enum HostWindow window, uint32_t bar, uint64_t offset, uint64_t target, uint64_t size);
