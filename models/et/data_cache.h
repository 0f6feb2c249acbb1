#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/core/archive.h"

namespace meshvp::et {

/// How a minion's L1 is divided, and which lines are locked in it.
class DataCache {
 public:
  static constexpr const char* kName = "L1";
  static constexpr unsigned kSets = 16;
  static constexpr unsigned kWays = 4;
  static constexpr unsigned kLineBytes = 64;

  /// Numbered as in `mcache_control`.
  enum class Mode : std::uint8_t { kShared = 0, kSplit = 1, kScratchpad = 3 };

  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] bool has_scratchpad() const { return mode_ == Mode::kScratchpad; }
  /// Takes a value of `mcache_control`, and ignores a change that the hardware does not make.
  void change_mode(unsigned wanted);

  /// Whether the line's set has room for it in `way`, and does not hold it already.
  [[nodiscard]] bool can_lock(unsigned thread, std::uint64_t line, unsigned way) const;
  void lock(unsigned thread, std::uint64_t line, unsigned way);
  void unlock(unsigned set, unsigned way);
  /// The physical address of the line locked there.
  [[nodiscard]] std::optional<std::uint64_t> locked_line(unsigned set, unsigned way) const;

  void transfer(Archive& archive) { archive(mode_, locks_); }

 private:
  struct Lock {
    std::uint64_t line;
    unsigned set;
    unsigned way;
  };

  [[nodiscard]] unsigned set_of(unsigned thread, std::uint64_t line) const;

  Mode mode_ = Mode::kShared;
  std::vector<Lock> locks_;
};

}  // namespace meshvp::et
