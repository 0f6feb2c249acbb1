#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace meshvp {

/// Simulated time, at SystemC's default resolution.
using Time = std::chrono::duration<std::int64_t, std::pico>;
inline constexpr Time kNever = Time::max();

/// A count that cannot be mistaken for one of another unit.
template <typename Unit>
struct Quantity {
  std::uint64_t count = 0;

  auto operator<=>(const Quantity&) const = default;
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return {a.count + b.count}; }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return {a.count - b.count}; }
};

using Bytes = Quantity<struct BytesUnit>;
using BytesPerSecond = Quantity<struct BytesPerSecondUnit>;
using Cycles = Quantity<struct CyclesUnit>;
using Hertz = Quantity<struct HertzUnit>;

inline constexpr std::uint64_t kKiB = 1024;
inline constexpr std::uint64_t kMiB = 1024 * kKiB;
inline constexpr std::uint64_t kGiB = 1024 * kMiB;

}  // namespace meshvp
