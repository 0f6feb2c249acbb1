// The chip's approximations to 1/x, 2^x and log2(x). The top bits of a fraction pick a row of coefficients, and the
// other bits, x, go through
//
//     inner = (slope << slope_shift) + (curve * x >> curve_shift) + 1
//     value = ((base << base_shift) + inner * x) >> result_shift
//
// The widths, and the places where bits are cut, are those of the vendor emulator (et-platform, sw-sysemu/fpu).
#pragma once

#include <cstdint>

#include "models/cpu/micro_op.h"
#include "models/et/transcendental_coefficients.h"

namespace meshvp::et {

struct Datapath {
  const Quadratic* rows;
  int offset_bits;
  int curve_shift;
  int slope_shift;
  int base_shift;
  int result_shift;
};

inline constexpr Datapath kReciprocalPath{kReciprocalRows.data(), 16, 4, 13, 26, 28};
inline constexpr Datapath kExponentialPath{kExponentialRows.data(), 18, 5, 14, 29, 32};
inline constexpr Datapath kLogarithmPath{kLogarithmRows.data(), 17, 4, 14, 26, 28};

/// The reciprocal of anything larger is zero.
inline constexpr std::uint32_t kLargestInvertible = 0x7e800000;  // 2^126
/// 2^x is zero below the first of these, and infinite from the second.
inline constexpr float kLeastPower = -126;
inline constexpr float kInfinitePower = 128;

// The definitions. Each adds what it raises to `flags`.
std::uint32_t reciprocal_of(std::uint32_t x, std::uint32_t& flags);
std::uint32_t exponential_of(std::uint32_t x, std::uint32_t& flags);
std::uint32_t logarithm_of(std::uint32_t x, std::uint32_t& flags);

// The same on the lanes that `mask` selects. They neither use the host's rounding mode nor touch its flags.
void reciprocal(cpu::Lanes& result, const cpu::Lanes& x, unsigned mask, std::uint32_t& flags);
void exponential(cpu::Lanes& result, const cpu::Lanes& x, unsigned mask, std::uint32_t& flags);
void logarithm(cpu::Lanes& result, const cpu::Lanes& x, unsigned mask, std::uint32_t& flags);

}  // namespace meshvp::et
