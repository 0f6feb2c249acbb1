// The arguments of the kernel with which the tests probe the firmware.
#pragma once

#include "firmware/abi/types.h"

enum ProbeAction {
  kProbeReport,          ///< each hart fills the ProbeReport of its rank
  kProbeLeaveAMess,      ///< returns with credits, barrier counts and core state changed
  kProbeSpin,            ///< never returns
  kProbeTrapAtBarrier,   ///< hart 5 traps; the rest of its shire wait for it, and other shires spin
  kProbeAbortAtBarrier,  ///< the same, but hart 5 aborts itself
  kProbeReturnError,     ///< hart 5 returns -7
  kProbeCalls,           ///< hart 0 stores the results of some system calls
};

struct ProbeArguments {
  uint64_t action;
  uint64_t out;
};

struct __attribute__((aligned(64))) ProbeReport {
  uint64_t hart;
  uint64_t stack;
  uint64_t shire_mask;
  uint64_t core_mhz;
  uint64_t leftovers;  ///< credits, barrier counts, error bits, flags and tensor state, all ORed
  uint64_t lane_masks;
  uint64_t l1_mode;
};
