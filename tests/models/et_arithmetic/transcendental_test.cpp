#include "models/et/transcendental.h"

#include <gtest/gtest.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <utility>

#include "tests/models/float/corner_floats.h"

namespace meshvp::et {
namespace {

using testing::bits, testing::value;
using Outcome = std::pair<std::uint32_t, std::uint32_t>;

Outcome run(decltype(reciprocal_of) definition, std::uint32_t argument) {
  std::uint32_t flags = 0;
  const std::uint32_t result = definition(argument, flags);
  return {result, flags};
}

TEST(Transcendentals, LanesMatchTheDefinitionsAndRaiseNoFlagOnTheHost) {
  testing::CornerFloats random{5};
  std::feclearexcept(FE_ALL_EXCEPT);
  for (const auto& [packed, definition] :
       {std::pair{&reciprocal, &reciprocal_of}, {exponential, exponential_of}, {logarithm, logarithm_of}}) {
    for (int trial = 0; trial < 10'000; ++trial) {
      const unsigned mask = random.below(2) == 0 ? 0xff : random.below(256);
      cpu::Lanes lanes{};
      cpu::Lanes expected{};
      std::uint32_t expected_flags = 0;
      for (unsigned lane = 0; lane < lanes.size(); ++lane) {
        lanes[lane] = random.below(4) == 0 ? random.any() : random.with_exponent(100 + random.below(36));
        expected[lane] = (mask >> lane & 1) != 0 ? definition(lanes[lane], expected_flags) : lanes[lane];
      }
      std::uint32_t flags = 0;
      packed(lanes, lanes, mask, flags);
      ASSERT_EQ(lanes, expected);
      ASSERT_EQ(flags, expected_flags);
    }
  }
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

TEST(Transcendentals, StayWithinThreeUlpsOfTheTrueValue) {
  testing::CornerFloats random{6};
  const auto ulps = [](Outcome outcome, double truth) {
    return std::fabs(value(outcome.first) - truth) / std::ldexp(1.0, std::ilogb(truth) - 23);
  };
  for (int trial = 0; trial < 20'000; ++trial) {
    const float x = value((121 + random.below(12)) << 23 | (1 + random.below(0x7fffff)));
    ASSERT_LE(ulps(run(reciprocal_of, bits(-x)), -1.0 / x), 1.01) << x;
    ASSERT_LE(ulps(run(exponential_of, bits(-x)), std::exp2(-double{x})), 1.5) << x;
    ASSERT_LE(ulps(run(logarithm_of, bits(x)), std::log2(double{x})), 2.5) << x;
  }
}

TEST(Transcendentals, SpecialArguments) {
  EXPECT_EQ(run(reciprocal_of, bits(-0.0F)), Outcome(bits(-INFINITY), cpu::kDivideByZero));
  EXPECT_EQ(run(reciprocal_of, bits(0x1p126F)), Outcome(bits(0x1p-126F), 0));
  EXPECT_EQ(run(reciprocal_of, bits(0x1p126F) + 1), Outcome(0, 0));
  EXPECT_EQ(run(exponential_of, bits(-126)), Outcome(bits(0x1p-126F), 0));
  EXPECT_EQ(run(exponential_of, bits(-126) + 1), Outcome(0, 0));
  EXPECT_EQ(run(exponential_of, bits(128)), Outcome(bits(INFINITY), 0));
  EXPECT_EQ(run(logarithm_of, 1), Outcome(bits(-INFINITY), cpu::kDenormalInput));
  EXPECT_EQ(run(logarithm_of, bits(-1)), Outcome(cpu::kCanonicalNan, cpu::kInvalid));
  EXPECT_EQ(run(logarithm_of, bits(0.125F)), Outcome(bits(-3), 0));
  EXPECT_EQ(run(logarithm_of, bits(1)), Outcome(0, 0));
}

}  // namespace
}  // namespace meshvp::et
