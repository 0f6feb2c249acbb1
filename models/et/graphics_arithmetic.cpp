#include "models/et/graphics_arithmetic.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "models/cpu/soft_float_parts.h"

namespace meshvp::et {
namespace {

using cpu::kSignBit;
using cpu::Rounding;
using cpu::SoftFloat;
using cpu::Unpacked;

constexpr std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }

std::int32_t largest(Normalised format) { return (1 << (format.bits - (format.is_signed ? 1 : 0))) - 1; }

cpu::FloatFormat small_float(int fraction_bits) { return {5, fraction_bits}; }

/// The emulator computes the Newton step in doubles, so its products keep 53 bits.
std::uint64_t to_53_bits(std::uint64_t value) {
  SoftFloat nearest;
  const Unpacked number = round_to_multiple(nearest, {.significand = value}, 11 - std::countl_zero(value));
  return number.significand << number.exponent;
}

}  // namespace

std::uint32_t normalised_to_single(std::uint32_t value, Normalised format, Rounding rounding) {
  const int unused = 32 - format.bits;
  const std::int32_t number = format.is_signed
                                  ? std::max(static_cast<std::int32_t>(value << unused) >> unused, -largest(format))
                                  : static_cast<std::int32_t>(value << unused >> unused);
  SoftFloat rules{rounding};
  return rules.divide(rules.from_integer(number, true), rules.from_integer(largest(format), true));
}

std::uint32_t single_to_normalised(std::uint32_t single, Normalised format) {
  SoftFloat rules{Rounding::kNearestAway};
  Unpacked number = unpack(rules, std::min(single & ~kSignBit, bits_of(1)));
  number.significand *= largest(format);
  const auto magnitude = static_cast<std::uint32_t>(round_to_multiple(rules, number, 0).significand);
  if (single < kSignBit || unpack(rules, single).is_nan()) return magnitude;
  return format.is_signed ? -magnitude & ((1U << format.bits) - 1) : 0;
}

std::uint32_t small_float_to_single(std::uint32_t value, int fraction_bits) {
  const cpu::FloatFormat format = small_float(fraction_bits);
  SoftFloat rules{.flush_denormals = true};
  return pack(rules, unpack(rules, value & (format.sign_bit() - 1), format));
}

std::uint32_t single_to_small_float(std::uint32_t single, int fraction_bits) {
  SoftFloat rules{Rounding::kTowardZero};
  return single >= kSignBit ? 0 : pack(rules, unpack(rules, single), small_float(fraction_bits));
}

std::uint32_t raster_to_single(std::uint32_t value, Rounding rounding) {
  SoftFloat rules{rounding};
  return rules.multiply(rules.from_integer(static_cast<std::int32_t>(value), true), bits_of(0x1p-16F));
}

std::uint32_t single_to_raster(std::uint32_t single, Rounding rounding) {
  const std::uint32_t magnitude = single & ~kSignBit;
  if (magnitude < cpu::kSingle.smallest_normal() || magnitude >= bits_of(0x1p114F)) return 0;
  SoftFloat rules{rounding};
  return static_cast<std::uint32_t>(
      rules.to_integer(rules.multiply_add(single, bits_of(0x1p14F), bits_of(0.5F)), 32, true));
}

std::uint32_t refine_raster_reciprocal(std::uint32_t x, std::uint32_t estimate) {
  const std::int64_t guess = static_cast<std::int32_t>(estimate);
  const std::int64_t product = guess * static_cast<std::int32_t>(x);
  // x times the estimate, modulo 2, with 31 fractional bits.
  const auto wrapped = static_cast<std::uint32_t>(2 * to_53_bits(std::abs(product)));
  const std::uint64_t factor = (std::uint64_t{1} << 32) - (product < 0 ? -wrapped : wrapped);
  const auto magnitude =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(to_53_bits(factor * std::abs(guess)) >> 31, kSignBit));
  return guess < 0 ? -magnitude : magnitude;
}

std::uint32_t cube_axis(std::uint32_t selector, std::uint32_t first, std::uint32_t second) {
  return (selector & 1) != 0 ? ~second & 1 : (~first & 1) * 2;
}

std::uint32_t cube_face(std::uint32_t axis, std::uint32_t coordinate) {
  const std::uint32_t face = (axis & 3) * 2 + (coordinate >> 31);
  return face < 6 ? bits_of(static_cast<float>(face)) : cpu::kCanonicalNan;
}

std::uint32_t cube_sign_s(std::uint32_t face, std::uint32_t coordinate) {
  return face % 8 == 0 || face % 8 == 5 ? coordinate | kSignBit : coordinate & ~kSignBit;
}

std::uint32_t cube_sign_t(std::uint32_t face, std::uint32_t coordinate) {
  return face % 8 == 2 ? coordinate & ~kSignBit : coordinate | kSignBit;
}

std::uint64_t mix_bits(std::uint64_t selector, std::uint64_t sources) {
  std::array<unsigned, 2> next{0, 8};
  std::uint64_t mixed = 0;
  for (unsigned bit = 0; bit < 16; ++bit) mixed |= (sources >> next[selector >> bit & 1]++ & 1) << bit;
  return mixed;
}

}  // namespace meshvp::et
