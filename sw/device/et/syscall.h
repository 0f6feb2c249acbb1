// Calls into the firmware. firmware/abi/kernel.h lists them.
#pragma once

#include "et/isa.h"
#include "firmware/abi/kernel.h"

static inline int64_t et_syscall(enum EtSyscall number, uint64_t first, uint64_t second, uint64_t third) {
  register uint64_t a0 __asm__("a0") = number;
  register uint64_t a1 __asm__("a1") = first;
  register uint64_t a2 __asm__("a2") = second;
  register uint64_t a3 __asm__("a3") = third;
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3) : "memory");
  return (int64_t)a0;
}

/// Ends this hart and fails the launch. The host gets the hart's registers and PC.
__attribute__((noreturn)) static inline void et_abort(void) {
  et_syscall(kEtSyscallReturn, 0, kEtReturnSelfAbort, 0);
  __builtin_unreachable();
}
