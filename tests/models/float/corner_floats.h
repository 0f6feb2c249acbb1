#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <random>

namespace meshvp::testing {

inline std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }
inline float value(std::uint32_t pattern) { return std::bit_cast<float>(pattern); }

/// Seeded floating-point bit patterns, most of them near a boundary of the format or of rounding.
class CornerFloats {
 public:
  explicit CornerFloats(std::uint32_t seed) : random_{seed} {}

  std::uint32_t bits() { return static_cast<std::uint32_t>(random_()); }
  std::uint32_t below(std::uint32_t limit) { return bits() % limit; }

  std::uint32_t any(unsigned exponent_bits = 8, unsigned fraction_bits = 23) {
    const std::uint32_t top = (1U << exponent_bits) - 1;
    const std::array<std::uint32_t, 8> exponents{
        0, top, 1 + below(2), top - 1 - below(2), top / 4 + below(3), below(top), top / 2, top / 2 - 2 + below(5)};
    return with_exponent(exponents[below(8)], exponent_bits, fraction_bits);
  }

  std::uint32_t with_exponent(std::uint32_t exponent, unsigned exponent_bits = 8, unsigned fraction_bits = 23) {
    const std::uint32_t one_bit = 1U << below(fraction_bits);
    const std::array<std::uint32_t, 8> fractions{0,           ~0U,          one_bit, ~one_bit,
                                                 one_bit - 1, ~one_bit + 1, bits(),  bits() & ~(one_bit - 1)};
    const std::uint32_t fraction = fractions[below(8)] & ((1U << fraction_bits) - 1);
    return (below(2) << exponent_bits | exponent) << fraction_bits | fraction;
  }

 private:
  std::mt19937 random_;
};

}  // namespace meshvp::testing
