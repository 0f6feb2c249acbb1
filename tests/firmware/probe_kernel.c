#include "et/kernel.h"
#include "tests/firmware/probe.h"

enum { kCulprit = 5 };

/// The bits set in the L1 scratchpad or the int8 accumulator.
static uint64_t tensor_leftovers(void) {
  if (et_thread() != 0) return 0;
  __attribute__((aligned(ET_CACHE_LINE))) uint64_t tile[kEtTensorRows][8];
  uint64_t bits = 0;
  et_evict(tile, sizeof tile, kEtL3);
  for (uint64_t line = 0; line <= kEtL1ScratchpadLines; line += kEtTensorRows) {
    if (line < kEtL1ScratchpadLines) {
      et_tensor_store_lines(line, tile, ET_CACHE_LINE, kEtTensorRows);
    } else {
      et_tensor_multiply(0, kEtTensorRows, 1, 16, ET_MULTIPLY_INT8 | ET_MULTIPLY_TO_REGISTERS);
      et_tensor_store(tile, ET_CACHE_LINE, kEtTensorRows);
    }
    et_wait(kEtTensorStore);
    et_tensor_drain_stores();
    et_evict(tile, sizeof tile, kEtL3);
    for (uint64_t i = 0; i < kEtTensorRows * 8; ++i) bits |= tile[i / 8][i % 8];
  }
  return bits;
}

static void report(struct ProbeReport* reports, const struct EtEnvironment* environment) {
  uint64_t lane_masks;
  __asm__ volatile("mova.x.m %0" : "=r"(lane_masks));
  const uint64_t barrier = et_system_register(ET_ESR_BARRIERS, ET_OWN_SHIRE)[et_minion_in_shire()];
  reports[et_hart_rank(environment->shire_mask)] = (struct ProbeReport){
      .hart = ET_READ_CSR(mhartid),
      .stack = (uint64_t)__builtin_frame_address(0),
      .shire_mask = environment->shire_mask,
      .core_mhz = environment->core_mhz,
      .leftovers = et_credits(0) | et_credits(1) | barrier | et_tensor_errors() | ET_READ_CSR(fcsr) |
                   ET_READ_CSR(ET_CSR_TENSOR_MASK) | tensor_leftovers(),
      .lane_masks = lane_masks,
      .l1_mode = ET_READ_CSR(ET_CSR_UCACHE_CONTROL) % 4,
  };
  et_printf("hart %lu", et_hart());
}

static void leave_a_mess(const void* readable) {
  et_credit_send(ET_OWN_SHIRE, et_thread(), et_minion_in_shire() % 2, et_worker_minions(et_shire()));
  et_barrier_arrive(et_minion_in_shire(), 9);
  et_tensor_set_mask(0x1234);
  et_set_lanes(0x0F);
  ET_WRITE_CSR(fcsr, 0x21);
  if (et_thread() != 0) return;
  if (et_minion_in_shire() % 2 == 0) {
    for (uint64_t line = 0; line < kEtL1ScratchpadLines; line += kEtTensorRows) {
      et_tensor_load(line, readable, 0, kEtTensorRows, kEtTensorLoad0, 0);
    }
    et_wait(kEtTensorLoad0);
    et_tensor_multiply(0, kEtTensorRows, 16, 16, ET_MULTIPLY_INT8);
    et_tensor_stream_b(readable, 0, 16);
  } else {
    et_syscall(kEtSyscallSetL1Mode, 0, 0, 0);
    et_tensor_load(0, readable, 0, 1, kEtTensorLoad0, 0);  // an error, with the scratchpad off
  }
}

static void make_calls(int64_t* results) {
  *results++ = et_syscall(99, 0, 0, 0);
  *results++ = et_syscall(kEtSyscallEvictL1, 0, kEtL2, 0);
  *results++ = et_syscall(kEtSyscallEvictL1AndL2, 0, 0, 0);
  *results++ = et_syscall(kEtSyscallFlushL3, 0, 0, 0);
  *results++ = et_syscall(kEtSyscallCacheBankOperation, 1, 2, 2);
  *results++ = et_syscall(kEtSyscallCacheBankOperation, 1, 2, 1);  // would discard data
  *results++ = et_syscall(kEtSyscallCacheBankOperation, 7, 2, 2);  // no such shire
  *results++ = et_syscall(kEtSyscallSetL1Mode, 0, 1, 0);           // no such mode
  *results++ = et_syscall(kEtSyscallLockSetWay, ET_MINION_RESET_PC, 0, 0);
  *results++ = et_syscall(kEtSyscallSampleCacheCounter, 0, 0, 0) >= 0;
  *results++ = et_syscall(kEtSyscallSampleDramCounter, 7, 1, 0) >= 0;
  *results++ = et_syscall(kEtSyscallSampleDramCounter, 8, 1, 0);
}

int64_t kernel_main(const void* block, const struct EtEnvironment* environment) {
  const struct ProbeArguments* arguments = block;
  switch (arguments->action) {
    case kProbeReport: report((struct ProbeReport*)arguments->out, environment); return 0;
    case kProbeLeaveAMess: leave_a_mess((const void*)arguments->out); return 0;
    case kProbeReturnError: return et_hart() == kCulprit ? -7 : 0;
    case kProbeCalls:
      if (et_hart() == 0) make_calls((int64_t*)arguments->out);
      return 0;
    case kProbeTrapAtBarrier:
    case kProbeAbortAtBarrier:
      if (et_hart() == kCulprit && arguments->action == kProbeAbortAtBarrier) et_abort();
      if (et_hart() == kCulprit) return *(volatile int64_t*)ET_MINION_RESET_PC;
      if (et_shire() == 0) et_shire_barrier(0);
      break;
    default: break;
  }
  for (;;) __asm__ volatile("");
}
