#pragma once

#include "firmware/common/rendezvous.h"

/// What the firmware keeps for one hart. No other hart touches it.
struct Worker {
  uint64_t x[32];  ///< the kernel's registers at its last trap
  uint64_t ticket;
  uint32_t* trace_used;  ///< where the trace buffer wants this hart's byte count, or NULL
  bool has_locked_lines;
};
static_assert(sizeof(struct Worker) <= WORKER_STATE_SIZE, "Worker");

/// Ends this hart's part in the launch, and runs the next.
__attribute__((noreturn)) void leave_kernel(struct Worker* worker);

/// Serves every call but kEtSyscallReturn.
int64_t serve_syscall(struct Worker* worker, uint64_t number, uint64_t first, uint64_t second, uint64_t third);

void open_trace(struct Worker* worker, const struct Launch* launch);
void close_trace(const struct Worker* worker);

/// In sw/device/runtime/machine_mode.S.
void et_set_l1_mode(uint64_t mode);
