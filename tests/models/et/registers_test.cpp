#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/core/bench.h"

namespace meshvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t kConfig = 0xc034'0008;
constexpr std::uint64_t kIpiTrigger = 0xc034'0090;
constexpr std::uint64_t kIpiClear = 0xc034'0098;
constexpr std::uint64_t kBroadcastData = 0x0035'fff0;
constexpr std::uint64_t kBroadcast = 0x0035'fff8;
constexpr std::uint64_t kMachineLevel = 0xc000'0000;
constexpr std::uint64_t kIdle = 4 << 24;

constexpr std::uint64_t protection(std::uint64_t neighbourhood) { return 0xc010'0020 + (neighbourhood << 16); }
constexpr std::uint64_t index_operation(std::uint64_t bank) { return 0xc000'0030 + (bank << 13); }
constexpr std::uint64_t broadcast_command(std::uint64_t offset, std::uint64_t shires) {
  return offset % (1 << 22) / 8 << 40 | shires;
}

TEST(ShireRegisters, ResetValuesAreTheChips) {
  Bench bench{"et-shire-registers", "id: 5"};
  EXPECT_EQ(bench.read64(kConfig).value, 0x392a005U);
  EXPECT_EQ(bench.read64(0xc034'0000).value, 1U);
  EXPECT_EQ(bench.read64(0xc034'0240).value, 0xffff'ffffU);
  EXPECT_EQ(bench.read64(0xc034'02e0).value, 1U << 17);
  EXPECT_EQ(bench.read64(0xc013'0018).value, 0x80'0000'1000U);
  EXPECT_EQ(bench.read64(protection(3)).value, 0x13U);
}

TEST(ShireRegisters, Neighbourhood15IsAllOfThem) {
  Bench bench{"et-shire-registers"};
  ASSERT_TRUE(bench.write64(protection(15), 0xf53).ok);
  ASSERT_TRUE(bench.write64(protection(2), 0x01).ok);
  EXPECT_EQ(bench.read64(protection(0)).value, 0x53U);
  EXPECT_EQ(bench.read64(protection(2)).value, 0x01U);
  EXPECT_EQ(bench.read64(protection(3)).value, 0x53U);
  EXPECT_FALSE(bench.read64(protection(15)).ok);
  EXPECT_FALSE(bench.write64(protection(4), 0).ok);
}

TEST(ShireRegisters, InterruptBitsAreSetAndClearedOneByOne) {
  Bench bench{"et-shire-registers"};
  bench.write64(kIpiTrigger, 0b0011);
  bench.write64(kIpiTrigger, 0b1000);
  bench.write64(kIpiClear, 0b0010);
  EXPECT_EQ(bench.read64(kIpiTrigger).value, 0b1001U);
}

TEST(ShireRegisters, ABroadcastWritesEachChosenShireAtItsOwnPrivilege) {
  Bench bench{"et-shire-registers"};
  bench.write64(kBroadcastData, 0xabcd);
  ASSERT_TRUE(bench.write64(kMachineLevel + kBroadcast, broadcast_command(kIpiTrigger, 0x1'0000'0002)).ok);

  std::vector<std::uint64_t> addresses;
  for (const auto& access : bench.sink("out").accesses) addresses.push_back(access.address);
  EXPECT_THAT(addresses, ElementsAre(0x1'c074'0090, 0x1'c834'0090));
  EXPECT_EQ(bench.sink("out").bytes.at(0x1'c834'0091), std::byte{0xab});

  bench.sink("out").refusing = true;
  EXPECT_FALSE(bench.write64(kBroadcast, broadcast_command(0x34'00c0, 1)).ok);
}

TEST(ShireRegisters, ABroadcastCannotStartAnother) {
  Bench bench{"et-shire-registers"};
  EXPECT_FALSE(bench.write64(kBroadcast, broadcast_command(kBroadcast, 1)).ok);
  EXPECT_TRUE(bench.sink("out").accesses.empty());
}

TEST(ShireRegisters, AnUnknownRegisterIsABusErrorAndIsReportedOnce) {
  Bench bench{"et-shire-registers"};
  EXPECT_FALSE(bench.read64(0xc034'0400).ok);
  EXPECT_FALSE(bench.write64(0xc034'0400, 1).ok);
  EXPECT_THAT(bench.warnings, ElementsAre(HasSubstr("0xc0340400")));
}

TEST(ShireRegisters, RefusesTheIdThatMeansOwnShire) {
  EXPECT_THROW((Bench{"et-shire-registers", "{id: 63, own_shire_id: 63}"}), InputError);
}

TEST(Barriers, CountsHoldEightBitsAndSurviveACheckpoint) {
  Bench bench{"et-barriers"};
  bench.write64(0x40 + 8 * 31, 0x1ff);
  const auto saved = bench.save();
  bench.write64(0x40 + 8 * 31, 0);
  bench.restore(saved);
  EXPECT_EQ(bench.read64(0x40 + 8 * 31).value, 0xffU);
  EXPECT_EQ(bench.read64(0x40).value, 0U);
}

TEST(CacheControl, GeometryFollowsTheScratchpadSize) {
  EXPECT_EQ(Bench{"et-cache-control"}.read64(0xc000'0028).value, 0x280'03ff'01ffU);
  EXPECT_EQ((Bench{"et-cache-control", "scratchpad_size: 1MiB"}.read64(0xc000'6028).value >> 32), 256U);
  EXPECT_THROW((Bench{"et-cache-control", "scratchpad_size: 5000"}), InputError);
}

TEST(CacheControl, ZeroingOneBankClearsEveryFourthLine) {
  Bench bench{"et-cache-control", "scratchpad_size: 4KiB"};
  bench.write64(index_operation(0), 0x301);
  bench.write64(index_operation(1), 0x901);
  EXPECT_EQ(bench.read64(index_operation(0)).value, kIdle);
  EXPECT_EQ(bench.read64(index_operation(1)).value, kIdle);

  const auto& written = bench.sink("scratchpad").bytes;
  EXPECT_EQ(written.size(), 1024U);
  for (const auto& [address, byte] : written) {
    ASSERT_EQ(address / 64 % 4, 1U);
    ASSERT_EQ(byte, std::byte{});
  }
}

TEST(CacheControl, ZeroesAMemoryThatCannotClearItself) {
  Bench bench{"et-cache-control", "scratchpad_size: 4KiB"};
  bench.write64(index_operation(15), 0x901);
  EXPECT_EQ(bench.sink("scratchpad").bytes.size(), 4096U);
}

TEST(L1, PassesAccessesOnWithTheirOrigin) {
  Bench bench{"et-l1"};
  bench.origin = {.agent = Origin::Agent::kHart, .scope = Origin::Scope::kGlobal, .hart = 7};
  bench.write64(0x80'0000'0040, 99);
  EXPECT_EQ(bench.read64(0x80'0000'0040).value, 99U);
  EXPECT_EQ(bench.sink("out").accesses.at(0).origin.hart, 7U);
  EXPECT_EQ(bench.sink("out").accesses.at(0).origin.scope, Origin::Scope::kGlobal);
}

}  // namespace
}  // namespace meshvp
