#pragma once

#include <cstdint>

#include "models/core/units.h"

namespace meshvp {

/// A clock domain. It converts between cycles and time without drift, and makes no events.
class Clock {
 public:
  static constexpr Hertz kSlowest{1'000};
  static constexpr Hertz kFastest{100'000'000'000};

  explicit Clock(Hertz frequency)
      : frequency_{frequency},
        period_{static_cast<std::uint64_t>((Wide{std::pico::den} << kFractionBits) / frequency.count + 1)} {}

  [[nodiscard]] Hertz frequency() const { return frequency_; }

  /// How long `cycles` last, which is also when that cycle begins. Saturates at kNever.
  [[nodiscard]] Time time(Cycles cycles) const {
    const Wide time = Wide{cycles.count} * period_ >> kFractionBits;
    return time < static_cast<Wide>(kNever.count()) ? Time{static_cast<std::int64_t>(time)} : kNever;
  }

  /// The first cycle that begins at or after `time`.
  [[nodiscard]] Cycles cycle_at(Time time) const {
    return {static_cast<std::uint64_t>(((static_cast<Wide>(time.count()) << kFractionBits) + period_ - 1) / period_)};
  }

 private:
  using Wide = __uint128_t;
  static constexpr unsigned kFractionBits = 32;

  Hertz frequency_;
  std::uint64_t period_;  ///< In picoseconds, fixed point.
};

}  // namespace meshvp
