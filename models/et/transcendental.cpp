#include "models/et/transcendental.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "models/cpu/soft_float_parts.h"

namespace meshvp::et {
namespace {

using cpu::kCanonicalNan;
using cpu::kSignBit;
using cpu::Unpacked;

constexpr std::uint32_t kHiddenBit = cpu::kSingle.smallest_normal();
constexpr std::uint32_t kInfinity = cpu::kSingle.infinity();

std::uint32_t evaluate(const Datapath& path, std::uint32_t fraction) {
  const Quadratic& row = path.rows[fraction >> path.offset_bits];
  const std::int64_t x = fraction & ((1U << path.offset_bits) - 1);
  const std::int64_t inner = (std::int64_t{row.slope} << path.slope_shift) + (row.curve * x >> path.curve_shift) + 1;
  return static_cast<std::uint32_t>(((std::int64_t{row.base} << path.base_shift) + inner * x) >> path.result_shift);
}

Unpacked read(std::uint32_t x, std::uint32_t& flags) {
  cpu::SoftFloat rules{.flush_denormals = true};
  const Unpacked number = unpack(rules, x);
  flags |= rules.flags;
  return number;
}

}  // namespace

std::uint32_t reciprocal_of(std::uint32_t x, std::uint32_t& flags) {
  const Unpacked number = read(x, flags);
  const std::uint32_t sign = x & kSignBit;
  if (number.is_nan()) return kCanonicalNan;
  if (number.is_zero()) {
    flags |= cpu::kDivideByZero;
    return sign | kInfinity;
  }
  if (x - sign > kLargestInvertible) return sign;
  return sign | ((252U << 23) - (x & kInfinity) + evaluate(kReciprocalPath, x % kHiddenBit));
}

std::uint32_t exponential_of(std::uint32_t x, std::uint32_t& flags) {
  const Unpacked number = read(x, flags);
  if (number.is_nan()) return kCanonicalNan;
  if (x > std::bit_cast<std::uint32_t>(kLeastPower)) return 0;
  if (!number.negative && x >= std::bit_cast<std::uint32_t>(kInfinitePower)) return kInfinity;
  // The argument is cut towards zero to 24 fractional bits.
  const auto cut = static_cast<std::int32_t>(number.significand << 7 >> std::min(-17 - number.exponent, 31));
  const std::int32_t fixed = number.negative ? -cut : cut;
  return (((fixed >> 24) + 126) << 23) + evaluate(kExponentialPath, fixed & 0xffffff);
}

// The logarithm of the nearest power of two is corrected by the distance from it times the quadratic.
std::uint32_t logarithm_of(std::uint32_t x, std::uint32_t& flags) {
  const Unpacked number = read(x, flags);
  if (number.is_nan()) return kCanonicalNan;
  if (number.is_zero()) return kSignBit | kInfinity;
  if (number.negative) {
    flags |= cpu::kInvalid;
    return kCanonicalNan;
  }
  if (number.is_infinite()) return kInfinity;

  const std::uint32_t fraction = x % kHiddenBit;
  const bool power_is_above = fraction >= kHiddenBit / 2;
  const std::int64_t power = number.exponent + (power_is_above ? 24 : 23);
  const std::int64_t distance = power_is_above ? kHiddenBit - fraction : 2 * fraction;
  const std::int64_t correction = distance * evaluate(kLogarithmPath, fraction) & (power == 0 ? ~0 : ~0x7f);
  const std::int64_t fixed = (power << 49) + (power_is_above ? -correction : correction);
  cpu::SoftFloat cutter{cpu::Rounding::kTowardZero};
  return pack(cutter,
              {.negative = fixed < 0, .exponent = -49, .significand = static_cast<std::uint64_t>(std::abs(fixed))});
}

}  // namespace meshvp::et
