#include "models/et/packed_arithmetic.h"

#include <gtest/gtest.h>

#include <array>
#include <cfenv>
#include <cmath>
#include <utility>

#include "models/cpu/soft_float_parts.h"
#include "models/et/graphics_arithmetic.h"
#include "tests/models/float/corner_floats.h"

namespace meshvp::et {
namespace {

using cpu::Rounding;
using cpu::SoftFloat;
using Outcome = std::pair<std::uint32_t, std::uint32_t>;

using testing::bits;

/// Runs one lane, between inactive lanes that would raise flags.
Outcome run(PackedFunction* function, std::uint32_t argument, Rounding rounding = Rounding::kNearestEven) {
  std::array<std::uint32_t, 8> source{};
  source.fill(0x7f807c01);
  const unsigned lane = argument % 8;
  source[lane] = argument;
  std::array<std::uint32_t, 8> result{};
  const std::uint32_t flags = function(result.data(), source.data(), 1U << lane, rounding);
  const Outcome outcome{std::exchange(result[lane], 0), flags};
  EXPECT_EQ(result, decltype(result){});
  return outcome;
}

TEST(PackedArithmetic, ConversionsAndRoundingMatchSoftFloat) {
  testing::CornerFloats random{4};
  for (int trial = 0; trial < 50'000; ++trial) {
    const auto rounding = static_cast<Rounding>(random.below(5));
    const std::uint32_t x = random.below(2) == 0 ? random.any() : random.with_exponent(108 + random.below(46));
    const std::uint32_t half = random.any(5, 10) | random.bits() << 16;
    const auto expected = [&](auto operation) {
      SoftFloat rules{rounding, true};
      const std::uint32_t result = operation(rules);
      return Outcome{result, rules.flags};
    };
    ASSERT_EQ(run(single_to_half, x, rounding),
              expected([&](SoftFloat& f) { return pack(f, unpack(f, x), cpu::kHalf); }))
        << x;
    ASSERT_EQ(run(half_to_single, half), expected([&](SoftFloat& f) { return pack(f, unpack(f, half, cpu::kHalf)); }))
        << half;
    ASSERT_EQ(run(round_to_integral, x, rounding),
              expected([&](SoftFloat& f) { return pack(f, round_to_multiple(f, unpack(f, x), 0)); }))
        << x;
  }
}

TEST(PackedArithmetic, TheFractionalPartKeepsTheSign) {
  EXPECT_EQ(run(fractional_part, bits(-2.75F)), Outcome(bits(-0.75F), 0));
  EXPECT_EQ(run(fractional_part, bits(-3)), Outcome(cpu::kSignBit, 0));
  EXPECT_EQ(run(fractional_part, bits(INFINITY)), Outcome(0, 0));
  EXPECT_EQ(run(fractional_part, 1), Outcome(0, cpu::kDenormalInput));
}

TEST(PackedArithmetic, TheFractionalPartRaisesNoFlagOnTheHost) {
  testing::CornerFloats random{5};
  std::feclearexcept(FE_ALL_EXCEPT);
  for (int trial = 0; trial < 2000; ++trial) run(fractional_part, random.any());
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

TEST(GraphicsArithmetic, NormalisedIntegersSurviveARoundTrip) {
  for (const Normalised format : {Normalised{2, false}, {8, false}, {10, false}, {8, true}}) {
    const std::uint32_t least = format.is_signed ? 1U << (format.bits - 1) : ~0U;
    for (std::uint32_t code = 0; code < 1U << format.bits; ++code) {
      const std::uint32_t single = normalised_to_single(code, format, Rounding::kNearestEven);
      EXPECT_EQ(single_to_normalised(single, format), code == least ? code + 1 : code);
    }
  }
  EXPECT_EQ(normalised_to_single(0x33, {8, false}, Rounding::kNearestEven), bits(0.2F));
  EXPECT_EQ(single_to_normalised(bits(-7), {8, true}), 0x81U);
  EXPECT_EQ(single_to_normalised(0xffc00000, {8, false}), 0xffU);
}

TEST(GraphicsArithmetic, SmallFloatsTruncateAndHaveNoSign) {
  EXPECT_EQ(single_to_small_float(bits(1.999F), 6), 0x3ffU);
  EXPECT_EQ(single_to_small_float(bits(1e9F), 5), 0x3dfU);
  EXPECT_EQ(single_to_small_float(bits(-1), 5), 0U);
  EXPECT_EQ(small_float_to_single(0xbe0, 6), bits(1.5F));
}

TEST(GraphicsArithmetic, ANewtonStepImprovesTheReciprocal) {
  // 1/4 from 0.1875: 0.1875 * (2 - 0.75)
  EXPECT_EQ(refine_raster_reciprocal(4 << 16, 3 << 10), 3840U);
}

}  // namespace
}  // namespace meshvp::et
