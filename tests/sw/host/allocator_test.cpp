#include "sw/host/allocator.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/support/input_error.h"

namespace meshvp::test {
namespace {

using host::Address;
using ::testing::HasSubstr;

constexpr Address kBase = 0x10'0040;

TEST(Allocator, BlocksAreAlignedAndApartAndAllComeBack) {
  host::Allocator allocator{kBase, 16 * kMiB};
  std::map<Address, std::uint64_t> blocks;
  std::mt19937 random{1};
  for (int step = 0; step < 2000; ++step) {
    if (const auto victim = blocks.lower_bound(kBase + random() % kMiB); victim != blocks.end() && step % 2 == 0) {
      allocator.free(victim->first);
      blocks.erase(victim);
      continue;
    }
    const std::uint64_t bytes = random() % 3000;
    const std::uint64_t alignment = 1U << random() % 13;
    const Address address = allocator.allocate(bytes, alignment);
    ASSERT_EQ(address % std::max<std::uint64_t>(alignment, 64), 0U);
    ASSERT_TRUE(blocks.emplace(address, bytes).second);
  }
  Address end = kBase;
  for (const auto& [address, bytes] : blocks) {
    EXPECT_GE(address, end);
    end = address + bytes;
    allocator.free(address);
  }
  EXPECT_EQ(allocator.allocate(16 * kMiB, 64), kBase);
}

TEST(Allocator, RefusesWhatItCannotDo) {
  host::Allocator allocator{kBase, 4096};
  const Address block = allocator.allocate(100, 64);
  EXPECT_THAT(input_error([&] { allocator.allocate(~0ULL, 64); }), HasSubstr("largest free block has 3968"));
  EXPECT_THAT(input_error([&] { allocator.allocate(1, 48); }), HasSubstr("not a power of two"));
  EXPECT_THAT(input_error([&] { allocator.free(block + 64); }), HasSubstr("not the start of an allocation"));
  EXPECT_FALSE(allocator.allocate_at(block + 64, 1));
  EXPECT_EQ(input_error([&] { allocator.check(block + 90, 10); }), "no error");
  for (const auto& range : {std::pair{block + 90, 11ULL}, {block - 1, 1}, {block + 1, ~0ULL}}) {
    EXPECT_THAT(input_error([&] { allocator.check(range.first, range.second); }), HasSubstr("within one allocation"));
  }
}

}  // namespace
}  // namespace meshvp::test
