#pragma once

#include <cstdint>
#include <optional>

#include "models/cpu/core.h"

namespace meshvp::riscv {

/// The two words of memory through which test programs print and exit, as in riscv-tests (HTIF).
struct HostInterface {
  /// Carries out the request that the hart has left in `tohost`.
  void serve(cpu::Core& hart, Bus& bus) const;

  std::optional<std::uint64_t> tohost;
  std::optional<std::uint64_t> fromhost;
};

}  // namespace meshvp::riscv
