// The steps from which SoftFloat's operations are made, for families that add formats or operations of their own.
#pragma once

#include <cstdint>

#include "models/cpu/soft_float.h"

namespace meshvp::cpu {

/// A binary floating-point format of at most 32 bits, laid out as in IEEE 754.
struct FloatFormat {
  int exponent_bits;
  int fraction_bits;

  [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] constexpr std::uint32_t sign_bit() const { return 1U << (exponent_bits + fraction_bits); }
  [[nodiscard]] constexpr std::uint32_t smallest_normal() const { return 1U << fraction_bits; }
  [[nodiscard]] constexpr std::uint32_t infinity() const { return sign_bit() - smallest_normal(); }
  [[nodiscard]] constexpr std::uint32_t canonical_nan() const { return infinity() | smallest_normal() >> 1; }
};

inline constexpr FloatFormat kSingle{8, 23};
inline constexpr FloatFormat kHalf{5, 10};

/// A number taken apart. A finite one is `significand` * 2^`exponent`.
struct Unpacked {
  enum class Kind : std::uint8_t { kFinite, kInfinite, kNan };

  Kind kind = Kind::kFinite;
  bool negative = false;
  int exponent = 0;
  std::uint64_t significand = 0;

  [[nodiscard]] bool is_finite() const { return kind == Kind::kFinite; }
  [[nodiscard]] bool is_infinite() const { return kind == Kind::kInfinite; }
  [[nodiscard]] bool is_nan() const { return kind == Kind::kNan; }
  [[nodiscard]] bool is_zero() const { return is_finite() && significand == 0; }
};

/// Reads an operand: flushes a denormal if the rules say so, and signals on a signalling NaN.
inline Unpacked unpack(SoftFloat& rules, std::uint32_t bits, FloatFormat format = kSingle) {
  const std::uint32_t magnitude = bits & (format.sign_bit() - 1);
  const std::uint32_t fraction = bits & (format.smallest_normal() - 1);
  Unpacked number{.negative = (bits & format.sign_bit()) != 0, .exponent = 1 - format.bias() - format.fraction_bits};
  if (magnitude >= format.infinity()) {
    number.kind = fraction == 0 ? Unpacked::Kind::kInfinite : Unpacked::Kind::kNan;
    if (fraction != 0 && magnitude < format.canonical_nan()) rules.flags |= kInvalid;
  } else if (magnitude >= format.smallest_normal()) {
    number.exponent += static_cast<int>(magnitude >> format.fraction_bits) - 1;
    number.significand = fraction | format.smallest_normal();
  } else if (!rules.flush_denormals) {
    number.significand = fraction;
  } else if (fraction != 0) {
    rules.flags |= kDenormalInput;
  }
  return number;
}

/// Rounds a number to `format`, raising what that raises. The significand must be below 2^63. Its lowest bit may stand
/// for lost bits, if the format has no room for the two lowest.
std::uint32_t pack(SoftFloat& rules, const Unpacked& number, FloatFormat format = kSingle);

/// The exact product. Zero times infinity signals and gives a NaN.
Unpacked exact_product(SoftFloat& rules, const Unpacked& a, const Unpacked& b);

/// Rounds a number to a multiple of 2^`exponent`, raising the inexact flag if that changes it.
Unpacked round_to_multiple(SoftFloat& rules, Unpacked number, int exponent);

}  // namespace meshvp::cpu
