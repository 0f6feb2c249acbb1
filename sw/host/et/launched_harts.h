#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/core/bit_mask.h"
#include "models/core/simulation.h"

namespace meshvp::host {

/// Watches the harts of one launch. It only observes: what it sees changes nothing on the board.
class LaunchedHarts {
 public:
  explicit LaunchedHarts(const Simulation& simulation);

  void begin(const BitMask& shires);
  /// The kernel's own, without the firmware's entry, exit and system calls.
  [[nodiscard]] std::uint64_t instructions() const {
    return total(&Processor::user_instructions) - instructions_before_;
  }
  [[nodiscard]] std::span<const Processor* const> all() const { return launched_; }
  /// True if no hart can run, and none has since the last call. A firmware with timers is never idle as a whole.
  bool stalled();

 private:
  [[nodiscard]] std::uint64_t total(std::uint64_t (Processor::*count)() const) const;

  std::vector<std::pair<std::uint64_t, const Processor*>> by_shire_;
  std::vector<const Processor*> launched_;
  std::uint64_t instructions_before_ = 0;
  std::optional<std::uint64_t> instructions_at_rest_;
};

}  // namespace meshvp::host
