#include "models/cpu/soft_float.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cfenv>
#include <cmath>
#include <utility>

#include "tests/models/float/corner_floats.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace meshvp::cpu {
namespace {

constexpr std::uint32_t kOne = 0x3f800000;
constexpr std::uint32_t kInfinity = 0x7f800000;
constexpr std::uint32_t kSignallingNan = 0x7f800001;

std::uint32_t bits(float value) { return std::isnan(value) ? kCanonicalNan : std::bit_cast<std::uint32_t>(value); }
using testing::value;

/// A result and its flags.
using Outcome = std::pair<std::uint64_t, std::uint32_t>;

template <typename Operation>
Outcome soft(SoftFloat rules, Operation operation) {
  const std::uint64_t result = operation(rules);
  return {result, rules.flags};
}

// x86 finds tininess after rounding, as RISC-V does, and its flush modes are the ones that SoftFloat has.
#ifdef __x86_64__
template <typename Operation>
Outcome host(const SoftFloat& rules, Operation operation) {
  constexpr std::array kModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  constexpr std::array kFlags{FE_INEXACT, FE_UNDERFLOW, FE_OVERFLOW, FE_DIVBYZERO, FE_INVALID};
  const unsigned saved = _mm_getcsr();
  _mm_setcsr(rules.flush_denormals ? 0x9fc0 : 0x1f80);
  std::fesetround(kModes.at(static_cast<std::size_t>(rules.rounding)));
  Outcome outcome{operation(), 0};
  for (std::size_t i = 0; i < kFlags.size(); ++i) outcome.second |= (_mm_getcsr() & kFlags[i]) != 0 ? 1U << i : 0;
  std::fesetround(FE_TONEAREST);
  _mm_setcsr(saved);
  return outcome;
}

TEST(SoftFloat, AgreesWithTheHostInEveryModeTheyShare) {
  testing::CornerFloats random{1};
  for (int trial = 0; trial < 100'000; ++trial) {
    const SoftFloat rules{static_cast<Rounding>(random.below(4)), random.below(2) == 0};
    const std::uint32_t a = random.any();
    const std::uint32_t b = random.any();
    const std::uint32_t near_cancelling = bits(-value(a) * value(b)) + random.below(3) - 1;
    const std::uint32_t c = random.below(2) == 0 ? random.any() : near_cancelling;
    const std::uint64_t wide = (std::uint64_t{random.any()} << 32 | random.any()) >> random.below(64);
    const auto check = [&](const char* name, auto ours, auto theirs) {
      Outcome outcome = soft(rules, ours);
      outcome.second &= ~kDenormalInput;
      ASSERT_EQ(outcome, host(rules, theirs)) << name << std::hex << ' ' << a << ' ' << b << ' ' << c << ' ' << wide;
    };
    const float x = value(a);
    const float y = value(b);
    check(
        "add", [&](SoftFloat& f) { return f.add(a, b); }, [&] { return bits(x + y); });
    check(
        "subtract", [&](SoftFloat& f) { return f.subtract(a, b); }, [&] { return bits(x - y); });
    check(
        "multiply", [&](SoftFloat& f) { return f.multiply(a, b); }, [&] { return bits(x * y); });
    check(
        "divide", [&](SoftFloat& f) { return f.divide(a, b); }, [&] { return bits(x / y); });
    check(
        "root", [&](SoftFloat& f) { return f.square_root(a); }, [&] { return bits(_mm_sqrt_ss(_mm_set_ss(x))[0]); });
    check(
        "equal", [&](SoftFloat& f) { return f.equal(a, b); }, [&] { return x == y; });
    check(
        "less", [&](SoftFloat& f) { return f.less(a, b); }, [&] { return x < y; });
    check(
        "less_or_equal", [&](SoftFloat& f) { return f.less_or_equal(a, b); }, [&] { return x <= y; });
    check(
        "unsigned", [&](SoftFloat& f) { return f.from_integer(wide, false); },
        [&] { return bits(static_cast<float>(wide)); });
    check(
        "signed", [&](SoftFloat& f) { return f.from_integer(wide, true); },
        [&] { return bits(static_cast<float>(static_cast<std::int64_t>(wide))); });
    if (std::fabs(x) < 0x1p63F) {
      check(
          "to_integer", [&](SoftFloat& f) { return f.to_integer(a, 64, true); },
          [&] { return static_cast<std::uint64_t>(_mm_cvtss_si64(_mm_set_ss(x))); });
    }
    if (!std::isnan(value(c)) && __builtin_cpu_supports("fma")) {
      check(
          "fma", [&](SoftFloat& f) { return f.multiply_add(a, b, c); },
          [&] { return bits(std::fmaf(x, y, value(c))); });
    }
    if (HasFailure()) return;
  }
}
#endif

TEST(SoftFloat, NearestAwayBreaksTiesAwayFromZero) {
  SoftFloat away{Rounding::kNearestAway};
  EXPECT_EQ(away.add(kOne, bits(0x1p-24F)), kOne + 1);
  EXPECT_EQ(away.add(kOne, bits(0x1p-24F) - 1), kOne);
  EXPECT_EQ(away.subtract(kOne | kSignBit, bits(0x1p-24F)), (kOne | kSignBit) + 1);
  EXPECT_EQ(away.multiply(1, bits(0.5F)), 1U);
  EXPECT_EQ(away.multiply(bits(0x1p127F), bits(2)), kInfinity);
  EXPECT_EQ(away.to_integer(bits(-2.5F), 64, true), ~std::uint64_t{2});
  EXPECT_EQ(away.from_integer((1 << 24) + 1, true), bits(0x1p24F) + 1);
}

TEST(SoftFloat, IntegersSaturateWithTheInvalidFlagAlone) {
  const auto convert = [](float number, unsigned width, bool is_signed) {
    return soft({}, [&](SoftFloat& f) { return f.to_integer(bits(number), width, is_signed); });
  };
  EXPECT_EQ(convert(0x1p31F, 32, true), Outcome(0x7fffffff, kInvalid));
  EXPECT_EQ(convert(-0x1p31F, 32, true), Outcome(0xffffffff80000000, 0));
  EXPECT_EQ(convert(-0x1p100F, 32, true), Outcome(0xffffffff80000000, kInvalid));
  EXPECT_EQ(convert(0x1p31F, 32, false), Outcome(0xffffffff80000000, 0));
  EXPECT_EQ(convert(-0.25F, 32, false), Outcome(0, kInexact));
  EXPECT_EQ(convert(-0.75F, 32, false), Outcome(0, kInvalid));
  EXPECT_EQ(convert(0x1p63F, 64, false), Outcome(0x8000000000000000, 0));
  EXPECT_EQ(convert(0x1p64F, 64, false), Outcome(0xffffffffffffffff, kInvalid));
  EXPECT_EQ(convert(NAN, 64, true), Outcome(0x7fffffffffffffff, kInvalid));
}

TEST(SoftFloat, MinimumAndMaximumPassOverNansAndOrderZeros) {
  SoftFloat rules;
  EXPECT_EQ(rules.minimum(0, kSignBit), kSignBit);
  EXPECT_EQ(rules.maximum(kSignBit, 0), 0U);
  EXPECT_EQ(rules.minimum(bits(-2), bits(-1)), bits(-2));
  EXPECT_EQ(rules.maximum(kCanonicalNan, bits(-1)), bits(-1));
  EXPECT_EQ(rules.maximum(0xffc00001, 0x7fc00002), kCanonicalNan);
  EXPECT_EQ(rules.flags, 0U);
  EXPECT_EQ(rules.minimum(kOne, kSignallingNan), kOne);
  EXPECT_EQ(rules.flags, kInvalid);
}

TEST(SoftFloat, OnlyFlushingReportsDenormalInputs) {
  const auto larger = [](SoftFloat& f) { return f.maximum(1, kCanonicalNan); };
  EXPECT_EQ(soft({}, larger), Outcome(1, 0));
  EXPECT_EQ(soft({.flush_denormals = true}, larger), Outcome(0, kDenormalInput));
}

TEST(SoftFloat, ZeroTimesInfinitySignalsEvenBesideAQuietNan) {
  EXPECT_EQ(soft({}, [](SoftFloat& f) { return f.multiply_add(0, kInfinity, kCanonicalNan); }),
            Outcome(kCanonicalNan, kInvalid));
}

TEST(SoftFloat, ClassifiesInTheOrderOfFclass) {
  const std::array<std::uint32_t, 10> examples{0xff800000, 0x80800000, 0x807fffff, kSignBit,       0,
                                               1,          0x7f7fffff, kInfinity,  kSignallingNan, kCanonicalNan};
  for (std::size_t i = 0; i < examples.size(); ++i) EXPECT_EQ(classify(examples[i]), 1U << i);
}

}  // namespace
}  // namespace meshvp::cpu
