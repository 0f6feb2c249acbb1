#include "models/cpu/soft_float.h"

#include <algorithm>
#include <bit>
#include <compare>
#include <utility>

#include "models/cpu/soft_float_parts.h"

namespace meshvp::cpu {
namespace {

using Kind = Unpacked::Kind;

int width(std::uint64_t value) { return 64 - std::countl_zero(value); }

/// The exponent of a non-zero number's leading bit.
int leading_exponent(const Unpacked& number) { return number.exponent + width(number.significand) - 1; }

/// The same non-zero number with a significand of exactly `bits` bits, which must be no fewer than it has.
Unpacked widened(Unpacked number, int bits) {
  const int shift = bits - width(number.significand);
  number.significand <<= shift;
  number.exponent -= shift;
  return number;
}

std::uint64_t sticky(bool bits_were_lost) { return bits_were_lost ? 1 : 0; }

Unpacked invalid(SoftFloat& rules) {
  rules.flags |= kInvalid;
  return {.kind = Kind::kNan};
}

/// Whether a magnitude goes up when `rest` is cut from below `kept`; `half` is half of the last kept place.
bool rounds_up(Rounding rounding, bool negative, std::uint64_t kept, std::uint64_t rest, std::uint64_t half) {
  switch (rounding) {
    case Rounding::kNearestEven: return rest + (kept & 1) > half;
    case Rounding::kNearestAway: return rest >= half;
    case Rounding::kDown: return negative && rest != 0;
    case Rounding::kUp: return !negative && rest != 0;
    case Rounding::kTowardZero: break;
  }
  return false;
}

/// The sum of two terms of up to 48 bits each, with enough bits to round correctly.
Unpacked sum(SoftFloat& rules, Unpacked a, Unpacked b) {
  if (a.is_nan() || b.is_nan()) return {.kind = Kind::kNan};
  if (a.is_infinite()) return b.is_infinite() && a.negative != b.negative ? invalid(rules) : a;
  if (b.is_infinite()) return b;

  const Unpacked cancelled{.negative = rules.rounding == Rounding::kDown};
  if (a.is_zero()) return b.is_zero() && a.negative != b.negative ? cancelled : b;
  if (b.is_zero()) return a;

  a = widened(a, 62);
  b = widened(b, 62);
  if (std::pair{a.exponent, a.significand} < std::pair{b.exponent, b.significand}) std::swap(a, b);
  const int distance = std::min(a.exponent - b.exponent, 63);
  const std::uint64_t kept = b.significand >> distance;
  const std::uint64_t aligned = kept | sticky(kept << distance != b.significand);
  a.significand = a.negative == b.negative ? a.significand + aligned : a.significand - aligned;
  return a.is_zero() ? cancelled : a;
}

Unpacked quotient(SoftFloat& rules, Unpacked a, const Unpacked& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan()) return {.kind = Kind::kNan};
  if ((a.is_infinite() && b.is_infinite()) || (a.is_zero() && b.is_zero())) return invalid(rules);
  if (a.is_zero() || b.is_infinite()) return {.negative = negative};
  if (a.is_infinite()) return {.kind = Kind::kInfinite, .negative = negative};
  if (b.significand == 0) {
    rules.flags |= kDivideByZero;
    return {.kind = Kind::kInfinite, .negative = negative};
  }
  a = widened(a, 62);
  return {.negative = negative,
          .exponent = a.exponent - b.exponent,
          .significand = a.significand / b.significand | sticky(a.significand % b.significand != 0)};
}

Unpacked root(SoftFloat& rules, Unpacked a) {
  if (a.is_nan() || a.is_zero()) return a;
  if (a.negative) return invalid(rules);
  if (a.is_infinite()) return a;

  a = widened(a, 55);
  if (a.exponent % 2 != 0) a = widened(a, 56);
  std::uint64_t result = 0;
  for (std::uint64_t bit = 1U << 27; bit != 0; bit >>= 1) {
    if ((result | bit) * (result | bit) <= a.significand) result |= bit;
  }
  return {.exponent = a.exponent / 2, .significand = result | sticky(result * result != a.significand)};
}

/// An operand of a comparison.
struct Comparable {
  Comparable(SoftFloat& rules, std::uint32_t operand) {
    const Unpacked number = unpack(rules, operand);
    nan = number.is_nan();
    bits = number.is_zero() ? operand & kSignBit : operand;
  }

  /// Grows with the value, and is the same for both zeros.
  [[nodiscard]] std::int32_t rank() const {
    const auto magnitude = static_cast<std::int32_t>(bits & ~kSignBit);
    return (bits & kSignBit) != 0 ? -magnitude : magnitude;
  }

  bool nan;
  std::uint32_t bits;
};

std::partial_ordering compare(SoftFloat& rules, std::uint32_t a, std::uint32_t b, bool signal_on_nan) {
  const Comparable left{rules, a};
  const Comparable right{rules, b};
  if (!left.nan && !right.nan) return left.rank() <=> right.rank();
  if (signal_on_nan) rules.flags |= kInvalid;
  return std::partial_ordering::unordered;
}

std::uint32_t extreme(SoftFloat& rules, std::uint32_t a, std::uint32_t b, bool least) {
  const Comparable left{rules, a};
  const Comparable right{rules, b};
  if (left.nan) return right.nan ? kCanonicalNan : right.bits;
  if (right.nan) return left.bits;
  const bool left_is_less = left.rank() == right.rank() ? left.bits > right.bits : left.rank() < right.rank();
  return left_is_less == least ? left.bits : right.bits;
}

}  // namespace

Unpacked round_to_multiple(SoftFloat& rules, Unpacked number, int exponent) {
  int shift = exponent - number.exponent;
  if (shift <= 0 || !number.is_finite()) return number;
  if (shift > 63) {
    number.significand = sticky(number.significand != 0);
    shift = 63;
  }
  const std::uint64_t kept = number.significand >> shift;
  const std::uint64_t rest = number.significand - (kept << shift);
  if (rest != 0) rules.flags |= kInexact;
  const bool up = rounds_up(rules.rounding, number.negative, kept, rest, std::uint64_t{1} << (shift - 1));
  return {.negative = number.negative, .exponent = exponent, .significand = up ? kept + 1 : kept};
}

std::uint32_t pack(SoftFloat& rules, const Unpacked& number, FloatFormat format) {
  const std::uint32_t sign = number.negative ? format.sign_bit() : 0;
  if (number.is_nan()) return format.canonical_nan();
  if (number.is_infinite()) return sign | format.infinity();
  if (number.is_zero()) return sign;

  const Unpacked wide = widened(number, 63);
  const Unpacked rounded = round_to_multiple(rules, wide, leading_exponent(wide) - format.fraction_bits);
  const int least_exponent = 1 - format.bias();
  if (leading_exponent(rounded) > format.bias()) {
    rules.flags |= kOverflow | kInexact;
    const bool to_infinity = rounds_up(rules.rounding, number.negative, 0, 3, 2);
    return sign | (to_infinity ? format.infinity() : format.infinity() - 1);
  }
  if (leading_exponent(rounded) >= least_exponent) {
    // The significand's leading bit adds one to the exponent field, or two if rounding carried.
    const auto field = static_cast<std::uint32_t>(leading_exponent(wide) - least_exponent);
    return sign | ((field << format.fraction_bits) + static_cast<std::uint32_t>(rounded.significand));
  }
  if (rules.flush_denormals) {
    rules.flags |= kUnderflow | kInexact;
    return sign;
  }
  SoftFloat tiny{.rounding = rules.rounding};
  const Unpacked denormal = round_to_multiple(tiny, wide, least_exponent - format.fraction_bits);
  if (tiny.flags != 0) rules.flags |= kUnderflow | kInexact;
  return sign | static_cast<std::uint32_t>(denormal.significand);
}

Unpacked exact_product(SoftFloat& rules, const Unpacked& a, const Unpacked& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_finite() && b.is_finite()) {
    return {.negative = negative, .exponent = a.exponent + b.exponent, .significand = a.significand * b.significand};
  }
  if (a.is_nan() || b.is_nan()) return {.kind = Kind::kNan};
  if (a.is_zero() || b.is_zero()) return invalid(rules);
  return {.kind = Kind::kInfinite, .negative = negative};
}

std::uint32_t SoftFloat::add(std::uint32_t a, std::uint32_t b) {
  return pack(*this, sum(*this, unpack(*this, a), unpack(*this, b)));
}

std::uint32_t SoftFloat::subtract(std::uint32_t a, std::uint32_t b) { return add(a, b ^ kSignBit); }

std::uint32_t SoftFloat::multiply(std::uint32_t a, std::uint32_t b) {
  return pack(*this, exact_product(*this, unpack(*this, a), unpack(*this, b)));
}

std::uint32_t SoftFloat::divide(std::uint32_t a, std::uint32_t b) {
  return pack(*this, quotient(*this, unpack(*this, a), unpack(*this, b)));
}

std::uint32_t SoftFloat::square_root(std::uint32_t a) { return pack(*this, root(*this, unpack(*this, a))); }

std::uint32_t SoftFloat::multiply_add(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  return pack(*this, sum(*this, exact_product(*this, unpack(*this, a), unpack(*this, b)), unpack(*this, c)));
}

std::uint32_t SoftFloat::minimum(std::uint32_t a, std::uint32_t b) { return extreme(*this, a, b, true); }
std::uint32_t SoftFloat::maximum(std::uint32_t a, std::uint32_t b) { return extreme(*this, a, b, false); }

bool SoftFloat::equal(std::uint32_t a, std::uint32_t b) { return std::is_eq(compare(*this, a, b, false)); }
bool SoftFloat::less(std::uint32_t a, std::uint32_t b) { return std::is_lt(compare(*this, a, b, true)); }
bool SoftFloat::less_or_equal(std::uint32_t a, std::uint32_t b) { return std::is_lteq(compare(*this, a, b, true)); }

std::uint64_t SoftFloat::to_integer(std::uint32_t a, unsigned bits, bool is_signed) {
  const Unpacked number = unpack(*this, a);
  const bool negative = number.negative && !number.is_nan();
  const std::uint64_t largest = ~std::uint64_t{0} >> (64 - bits + (is_signed ? 1 : 0));
  const std::uint64_t negative_limit = is_signed ? largest + 1 : 0;
  const std::uint64_t limit = negative ? negative_limit : largest;

  SoftFloat rounder{.rounding = rounding};
  const Unpacked whole = round_to_multiple(rounder, number, 0);
  const bool fits = number.is_finite() && leading_exponent(whole) < 64 && whole.significand << whole.exponent <= limit;
  flags |= fits ? rounder.flags : kInvalid;
  const std::uint64_t magnitude = fits ? whole.significand << whole.exponent : limit;
  const std::uint64_t value = negative ? 0 - magnitude : magnitude;
  return bits == 32 ? static_cast<std::uint64_t>(static_cast<std::int32_t>(value)) : value;
}

std::uint32_t SoftFloat::from_integer(std::uint64_t value, bool is_signed) {
  const bool negative = is_signed && static_cast<std::int64_t>(value) < 0;
  const std::uint64_t magnitude = negative ? 0 - value : value;
  const int excess = static_cast<int>(magnitude >> 63);
  return pack(*this, {.negative = negative, .exponent = excess, .significand = magnitude >> excess | (magnitude & 1)});
}

std::uint32_t classify(std::uint32_t a) {
  const std::uint32_t magnitude = a & ~kSignBit;
  if (magnitude > kSingle.infinity()) return magnitude >= kCanonicalNan ? 1U << 9 : 1U << 8;
  // The classes mirror each other around zero: zero, denormal, normal, infinite.
  int distance = 3;
  if (magnitude < kSingle.infinity()) distance = 2;
  if (magnitude < kSingle.smallest_normal()) distance = 1;
  if (magnitude == 0) distance = 0;
  return (a & kSignBit) != 0 ? 1U << (3 - distance) : 1U << (4 + distance);
}

}  // namespace meshvp::cpu
