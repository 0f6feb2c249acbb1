// frcp.ps, fexp.ps and flog.ps. The top bits of a fraction pick a row of coefficients, and the other bits, x, go
// through
//
//     inner = (slope << slope_shift) + (curve * x >> curve_shift) + 1
//     value = ((base << base_shift) + inner * x) >> result_shift
//
// The widths and the places where bits are cut are those of the vendor emulator (et-platform, sw-sysemu/fpu).
#include "models/et/lanes.h"
#include "models/et/packed_arithmetic.h"
#include "models/et/transcendental_coefficients.h"

namespace meshvp::et {
namespace {

using cpu::Rounding;

constexpr std::uint32_t kHiddenBit = cpu::kSingle.smallest_normal();
constexpr std::uint32_t kFraction = kHiddenBit - 1;
constexpr std::uint32_t kInfinity = cpu::kSingle.infinity();

struct Datapath {
  const Quadratic* rows;
  int offset_bits;
  int curve_shift;
  int slope_shift;
  int base_shift;
  int result_shift;
};

constexpr Datapath kReciprocal{kReciprocalRows.data(), 16, 4, 13, 26, 28};
constexpr Datapath kExponential{kExponentialRows.data(), 18, 5, 14, 29, 32};
constexpr Datapath kLogarithm{kLogarithmRows.data(), 17, 4, 14, 26, 28};

Words evaluate(const Datapath& path, Words fraction) {
  const Words index = fraction >> path.offset_bits;
  // Each row is read whole and then transposed, which is quicker than gathering its three columns.
  const auto two_rows = [&](unsigned lane) {
    using Row = std::uint32_t __attribute__((vector_size(sizeof(Quadratic))));
    return __builtin_shufflevector(std::bit_cast<Row>(path.rows[index[lane]]),
                                   std::bit_cast<Row>(path.rows[index[lane + 4]]), 0, 1, 2, 3, 4, 5, 6, 7);
  };
  const auto fronts = [](Words a, Words b) { return __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13); };
  const auto backs = [](Words a, Words b) { return __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15); };
  const Words even = fronts(two_rows(0), two_rows(2));
  const Words odd = fronts(two_rows(1), two_rows(3));
  const Words base = fronts(even, odd);
  const Words slope = backs(even, odd);
  const Words curve = fronts(backs(two_rows(0), two_rows(2)), backs(two_rows(1), two_rows(3)));

  const Words x = fraction & ((1U << path.offset_bits) - 1);
  const Words inner = (slope << path.slope_shift) + (curve * x >> path.curve_shift) + 1;
  const Words scaled = x << (32 - path.base_shift);
  const Words rise = multiply_high(inner, scaled) - when(as_signed(slope) < 0, scaled);
  return (base + rise) >> (path.result_shift - path.base_shift);
}

LaneResults invert(Words bits, Rounding /*ignored*/) {
  const FloatLanes x{bits};
  constexpr std::int32_t kLargest = 0x7e800000;  // 2^126
  const Words exponent = (252U << 23) - (bits & kInfinity);
  const Words finite = when(x.magnitude <= kLargest, exponent + evaluate(kReciprocal, bits & kFraction));
  const Words number = x.sign | (x.magnitude == 0 ? kInfinity : finite);
  return {x.nan ? cpu::kCanonicalNan : number, x.flags | when(x.magnitude == 0, cpu::kDivideByZero)};
}

LaneResults raise_two(Words bits, Rounding /*ignored*/) {
  const FloatLanes x{bits};
  constexpr std::int32_t k126 = 0x42fc0000;
  constexpr std::int32_t k128 = 0x43000000;
  const SignedWords negative = x.sign != 0;
  // The argument is cut towards zero to 24 fractional bits.
  const Words cut = ((bits & kFraction) | kHiddenBit) << 7 >> as_words(clamped(133 - (x.magnitude >> 23), 0, 31));
  const Words fixed = negative ? -cut : cut;
  const Words power = (as_words((as_signed(fixed) >> 24) + 126) << 23) + evaluate(kExponential, fixed & 0xffffff);
  const Words number = negative ? when(x.magnitude <= k126, power) : (x.magnitude < k128 ? power : kInfinity);
  return {x.nan ? cpu::kCanonicalNan : number, x.flags};
}

/// Cuts (high * 2^25 + low) * 2^-49, which is 0 or has a non-zero high part, to a float.
Words truncated(Words high, Words low) {
  const SignedWords exact = as_signed(high > 0xffffff ? high & ~0xffU : high);
  const Words exponent = as_words(__builtin_convertvector(exact - (exact == 0), Singles)) >> 23;
  const Words leading_bit = exponent - 127;
  const Words significand = (high << (31 - leading_bit) | low << 6 >> leading_bit) >> 8;
  return when(high != 0, ((exponent - 25) << 23) + significand);
}

// The logarithm is that of the nearest power of two, corrected by the distance from it times the quadratic.
LaneResults log_base_two(Words bits, Rounding /*ignored*/) {
  const FloatLanes x{bits};
  constexpr std::uint32_t kLowPart = (1U << 25) - 1;
  const Words fraction = bits & kFraction;
  const SignedWords from_above = as_signed(fraction) >= 1 << 22;
  const SignedWords nearest = (x.magnitude >> 23) - 127 - from_above;
  const Words distance = from_above ? kHiddenBit - fraction : fraction << 1;
  const Words ratio = evaluate(kLogarithm, fraction);
  const Words high = multiply_high(ratio << 6, distance << 1);
  const Words low = ratio * distance & (kLowPart - when(nearest != 0, 0x7f));

  const SignedWords below_one = x.magnitude < 0x3f800000;
  const SignedWords subtract = from_above != below_one;
  const Words whole = as_words(below_one ? -nearest : nearest) << 24;
  const Words magnitude =
      truncated(subtract ? whole - high - when(low != 0, 1) : whole + high, subtract ? -low & kLowPart : low);

  const Words finite = when(below_one, cpu::kSignBit) | magnitude;
  const Words number = x.magnitude == 0 ? kInfinity | cpu::kSignBit : (bits == kInfinity ? kInfinity : finite);
  const SignedWords negative = (x.sign != 0) & (x.magnitude != 0) & ~x.nan;
  return {(x.nan | negative) ? cpu::kCanonicalNan : number, x.flags | when(negative, cpu::kInvalid)};
}

}  // namespace

std::uint32_t reciprocal(std::uint32_t* result, const std::uint32_t* source, unsigned mask, Rounding rounding) {
  return vectorised<apply_to_lanes<invert>>(result, source, mask, rounding);
}

std::uint32_t exponential(std::uint32_t* result, const std::uint32_t* source, unsigned mask, Rounding rounding) {
  return vectorised<apply_to_lanes<raise_two>>(result, source, mask, rounding);
}

std::uint32_t logarithm(std::uint32_t* result, const std::uint32_t* source, unsigned mask, Rounding rounding) {
  return vectorised<apply_to_lanes<log_base_two>>(result, source, mask, rounding);
}

}  // namespace meshvp::et
