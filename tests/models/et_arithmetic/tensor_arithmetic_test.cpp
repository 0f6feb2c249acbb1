#include "models/et/tensor_arithmetic.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <utility>

#include "tests/models/float/corner_floats.h"

namespace meshvp::et {
namespace {

using cpu::Rounding;
using testing::bits, testing::CornerFloats;

constexpr std::uint32_t kInfinity = 0x7f800000;
constexpr int kTrials = 4000;

/// A tile of ordinary numbers with its own share of zeros and of corner cases, so that every path is taken.
Tile random_tile(CornerFloats& random, TensorType type) {
  const std::uint32_t zero_percent = std::array{0, 0, 50, 95}[random.below(4)];
  const std::uint32_t one_corner_in = std::array{1 << 30, 1 << 30, 200, 4}[random.below(4)];
  const std::uint32_t spread = std::array{1, 6, 28}[random.below(3)];
  const auto number = [&](unsigned exponent_bits, unsigned fraction_bits) {
    if (random.below(one_corner_in) == 0) return random.any(exponent_bits, fraction_bits);
    if (random.below(100) < zero_percent) return random.below(8) == 0 ? 1U << (exponent_bits + fraction_bits) : 0;
    const std::uint32_t exponent = (1U << (exponent_bits - 1)) - 2 - spread / 2 + random.below(spread + 1);
    return random.with_exponent(exponent, exponent_bits, fraction_bits);
  };
  Tile tile{};
  for (TensorRow& row : tile) {
    for (std::uint32_t& word : row)
      word = type == TensorType::kFp16 ? number(5, 10) << 16 | number(5, 10) : number(8, 23);
  }
  return tile;
}

std::uint8_t random_size(CornerFloats& random, unsigned step) {
  return random.below(2) == 0 ? kTileSize : step * (1 + random.below(kTileSize / step));
}

TileProduct random_product(CornerFloats& random, TensorType type) {
  return {.type = type,
          .rounding = static_cast<Rounding>(random.below(5)),
          .first_pass = random.below(2) == 0,
          .a_unsigned = random.below(2) == 0,
          .b_unsigned = random.below(2) == 0,
          .rows = random_size(random, 1),
          .columns = random_size(random, 4),
          .depth = random_size(random, 1),
          .a_offset = static_cast<std::uint8_t>(random_size(random, 1) % kTileSize),
          .row_mask = static_cast<std::uint16_t>(random.below(4) == 0 ? random.bits() : 0xffff)};
}

std::string type_name(const ::testing::TestParamInfo<TensorType>& type) {
  return std::array{"fp32", "fp16", "int8"}[type.index];
}

class TensorMultiply : public ::testing::TestWithParam<TensorType> {};

TEST_P(TensorMultiply, TheFastPathMatchesTheDefinition) {
  CornerFloats random{2};
  for (int trial = 0; trial < kTrials; ++trial) {
    const TileProduct product = random_product(random, GetParam());
    const Tile a = random_tile(random, GetParam());
    const Tile b = random_tile(random, GetParam());
    Tile fast = random_tile(random, TensorType::kFp32);
    Tile defined = fast;
    const std::uint32_t flags = multiply_tiles(product, a.data(), b.data(), fast.data());
    ASSERT_EQ(flags, multiply_tiles_portably(product, a.data(), b.data(), defined.data())) << "trial " << trial;
    ASSERT_EQ(fast, defined) << "trial " << trial;
  }
}

INSTANTIATE_TEST_SUITE_P(Types, TensorMultiply,
                         ::testing::Values(TensorType::kFp32, TensorType::kFp16, TensorType::kInt8), type_name);

/// The result and flags of one step.
std::pair<std::uint32_t, std::uint32_t> one_step(TileProduct product, std::uint32_t a, std::uint32_t b,
                                                 std::uint32_t c) {
  product.rows = product.depth = 1;
  const TensorRow a_row{a};
  const TensorRow b_row{b};
  TensorRow c_row{c};
  const std::uint32_t flags = multiply_tiles(product, &a_row, &b_row, &c_row);
  return {c_row[0], flags};
}

TEST(TensorArithmetic, AZeroWordSkipsTheStepButMinusZeroDoesNot) {
  EXPECT_EQ(one_step({}, 0, kInfinity, 1), std::pair(1U, 0U));
  EXPECT_EQ(one_step({}, bits(2), 0, cpu::kSignBit), std::pair(cpu::kSignBit, 0U));
  EXPECT_EQ(one_step({}, cpu::kSignBit, kInfinity, 0), std::pair(cpu::kCanonicalNan, cpu::kInvalid));
  EXPECT_EQ(one_step({.first_pass = true}, 0, bits(-2), bits(5)), std::pair(cpu::kSignBit, 0U));
}

TEST(TensorArithmetic, TheFp16AdderIsNotAnExactSum) {
  constexpr TileProduct kFp16{.type = TensorType::kFp16};
  // 2 * 3 + 1 * 1 + 0.5
  EXPECT_EQ(one_step(kFp16, 0x40003c00, 0x42003c00, bits(0.5F)), std::pair(bits(7.5F), 0U));
  // 1 - 1 * 1 + 2^-14 * 2^-14: the last product falls off the adder before the others cancel.
  EXPECT_EQ(one_step(kFp16, 0x0400bc00, 0x04003c00, bits(1)), std::pair(0U, cpu::kInexact));
}

TEST(TensorArithmetic, Int8FollowsEachOperandsSignedness) {
  EXPECT_EQ(one_step({.type = TensorType::kInt8}, 0xff000002, 0xfe000003, 10).first, 18U);
  EXPECT_EQ(one_step({.type = TensorType::kInt8, .a_unsigned = true}, 0xff000000, 0xfe000000, 510).first, 0U);
}

TEST(TensorArithmetic, TheHostsModeAndFlagsAreLeftAsFound) {
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  const auto outcome = one_step({}, bits(0x1p-30F), bits(1), bits(1));
  const int raised = std::fetestexcept(FE_ALL_EXCEPT);
  const volatile float tiny = 0x1p-30F;
  const volatile float host_sum = 1 + tiny;
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(outcome, std::pair(bits(1), cpu::kInexact));
  EXPECT_EQ(raised, 0);
  EXPECT_GT(host_sum, 1);
}

TEST(TensorArithmetic, TheFastQuantiseStepsMatchTheDefinition) {
  CornerFloats random{3};
  for (int trial = 0; trial < kTrials; ++trial) {
    const TileTransform transform{static_cast<QuantiseStep>(1 + random.below(10)),
                                  static_cast<Rounding>(random.below(5)), random_size(random, 1),
                                  random_size(random, 4)};
    const TensorRow operand = random_tile(random, TensorType::kFp32)[0];
    Tile fast = random_tile(random, TensorType::kFp32);
    fast[0][0] = random.below(600) - 300;
    fast[0][1] = random.with_exponent(157 + random.below(2));
    Tile defined = fast;
    const std::uint32_t flags = quantise_tile(transform, operand, fast.data());
    ASSERT_EQ(flags, quantise_tile_portably(transform, operand, defined.data())) << "trial " << trial;
    ASSERT_EQ(fast, defined) << "trial " << trial;
  }
}

TEST(TensorArithmetic, TheFastReductionMatchesTheDefinition) {
  CornerFloats random{7};
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto rounding = static_cast<Rounding>(random.below(5));
    std::array<cpu::Lanes, 2> registers{};
    for (cpu::Lanes& lanes : registers) {
      for (std::uint32_t& word : lanes) word = random.any();
    }
    cpu::Lanes fast = registers[1];
    const std::uint32_t flags = combine_registers(Combination::kFloatAdd, rounding, registers.data(), &fast, 1);
    ASSERT_EQ(flags, combine_registers_portably(Combination::kFloatAdd, rounding, registers.data(), &registers[1], 1));
    ASSERT_EQ(fast, registers[1]) << "trial " << trial;
  }
}

}  // namespace
}  // namespace meshvp::et
