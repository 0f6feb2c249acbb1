#include "models/riscv/privileged.h"

#include <fmt/core.h>

#include <array>

namespace meshvp::riscv {

std::string describe_trap(std::uint64_t cause) {
  constexpr std::array kExceptions{
      "misaligned fetch", "fetch access fault", "illegal instruction", "breakpoint",
      "misaligned load",  "load access fault",  "misaligned store",    "store access fault",
      "call from U mode", "call from S mode",   "exception 10",        "call from M mode",
      "fetch page fault", "load page fault",    "exception 14",        "store page fault"};
  constexpr std::uint64_t kCodeMask = 0x7fffffff;
  if (cause > kCodeMask) return fmt::format("interrupt {}", cause & kCodeMask);
  return cause < kExceptions.size() ? kExceptions[cause] : fmt::format("exception {}", cause);
}

}  // namespace meshvp::riscv
