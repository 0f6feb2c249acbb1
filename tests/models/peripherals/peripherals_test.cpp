#include <gmock/gmock.h>

#include "models/core/bench.h"

namespace meshvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

void write8(Bench& bench, std::uint64_t address, std::uint8_t value) {
  bench.write(address, std::as_bytes(std::span{&value, 1}));
}

std::uint8_t read8(Bench& bench, std::uint64_t address) {
  std::uint8_t value = 0;
  bench.read(address, std::as_writable_bytes(std::span{&value, 1}));
  return value;
}

void send(Bench& bench, std::string_view text) {
  for (const char letter : text) write8(bench, 0, letter);
}

TEST(Uart, PrintsWholeLinesWithThePrefix) {
  Bench bench{"uart", "prefix: 'sp| '"};
  send(bench, "one\r\n\rtw");
  EXPECT_EQ(bench.console, "sp| one\n");
  send(bench, "o");
  bench.model().on_stop();
  EXPECT_EQ(bench.console, "sp| one\nsp| two");
}

TEST(Uart, AnEndlessLineIsNotHoarded) {
  Bench bench{"uart", "prefix: '>'"};
  send(bench, std::string(5000, 'x'));
  EXPECT_FALSE(bench.console.empty());
  send(bench, "\n");
  EXPECT_EQ(bench.console, ">" + std::string(5000, 'x') + "\n");
}

TEST(Uart, TheDivisorIsNotText) {
  Bench bench{"uart"};
  write8(bench, 3, 0x80);
  write8(bench, 0, '\n');
  write8(bench, 1, 2);
  EXPECT_EQ(read8(bench, 0), '\n');
  write8(bench, 3, 0x03);
  EXPECT_EQ(read8(bench, 1), 0);
  EXPECT_EQ(read8(bench, 5), 0x60);
  EXPECT_THAT(bench.console, IsEmpty());
}

TEST(Uart, AsksForDataUntilItsIdentityIsRead) {
  Bench bench{"uart"};
  write8(bench, 1, 0x02);
  EXPECT_TRUE(bench.level("irq"));
  EXPECT_EQ(read8(bench, 2), 0x02);
  EXPECT_EQ(read8(bench, 2), 0x01);
  send(bench, "x");
  EXPECT_TRUE(bench.level("irq"));
}

TEST(Uart, DesignWareStatusBit5MeansFullInItsMode) {
  Bench bench{"uart", "{stride: 4, designware: true}"};
  EXPECT_EQ(bench.read32(0x14).value & 0x20, 0U);
  bench.write32(0x4, 0);
  EXPECT_EQ(bench.read32(0x14).value & 0x20, 0x20U);
  bench.write32(0xc0, 9);
  EXPECT_THAT(bench.warnings, IsEmpty());
}

TEST(MachineTimer, InterruptsAtAnAbsoluteTime) {
  Bench bench{"machine-timer", "frequency: 10MHz"};
  bench.advance(Cycles{1099});
  EXPECT_EQ(bench.read64(0xbff8).value, 10U);
  bench.write64(0x4000, 15);
  bench.advance(Cycles{400});
  EXPECT_FALSE(bench.level("timer_irq[0]"));
  bench.advance(Cycles{1});
  EXPECT_TRUE(bench.level("timer_irq[0]"));
  bench.write32(0x4004, 0xffffffff);
  EXPECT_FALSE(bench.level("timer_irq[0]"));
  EXPECT_EQ(bench.simulation().run(), Simulation::Stop::kIdle);
}

TEST(MachineTimer, WritingHalfOfTheTimeKeepsTheOtherHalf) {
  Bench bench{"machine-timer", "{frequency: 1GHz, mtime_offset: 0, mtimecmp_offset: 8, software_interrupts: false}"};
  bench.write64(8, 0x1'0000'0000);
  bench.advance(Cycles{77});
  bench.write32(4, 1);
  EXPECT_EQ(bench.read64(0).value, 0x1'0000'0000U + 77);
  EXPECT_TRUE(bench.level("timer_irq[0]"));
}

TEST(MachineTimer, EachHartHasItsOwnLines) {
  Bench bench{"machine-timer", "harts: 2"};
  bench.write32(4, 1);
  bench.write64(0x4008, 0);
  EXPECT_TRUE(bench.level("software_irq[1]") && bench.level("timer_irq[1]"));
  EXPECT_FALSE(bench.level("software_irq[0]") || bench.level("timer_irq[0]"));
}

TEST(IntervalTimers, ReloadsAndKeepsItsPhase) {
  Bench bench{"interval-timers", "frequency: 1GHz"};
  bench.write32(0x14, 99);
  bench.write32(0x1c, 3);
  bench.advance(Cycles{99});
  EXPECT_EQ(bench.read32(0x18).value, 0U);
  EXPECT_FALSE(bench.level("irq[1]"));
  bench.advance(Cycles{1});
  EXPECT_TRUE(bench.level("irq[1]"));
  bench.advance(Cycles{1030});
  EXPECT_EQ(bench.read32(0x18).value, 69U);
  bench.read32(0x20);
  EXPECT_FALSE(bench.level("irq[1]"));
  bench.advance(Cycles{70});
  EXPECT_EQ(bench.read32(0xa0).value, 2U);
  bench.write32(0x1c, 0);
  EXPECT_FALSE(bench.level("irq[1]"));
}

TEST(IntervalTimers, AMaskedTimerExpiresInSilence) {
  Bench bench{"interval-timers", "frequency: 1GHz"};
  bench.write32(0x0, 9);
  bench.write32(0x8, 5);
  bench.advance(Cycles{10});
  EXPECT_EQ(bench.read32(0x4).value, 0xffffffffU);
  EXPECT_EQ(bench.read32(0xa8).value, 1U);
  EXPECT_EQ(bench.read32(0x10).value, 0U);
  bench.write32(0x8, 1);
  EXPECT_TRUE(bench.level("irq[0]"));
}

class PlicTest : public testing::Test {
 protected:
  static constexpr std::uint64_t kThreshold = 0x22'0000;
  static constexpr std::uint64_t kClaim = 0x22'0004;

  PlicTest() {
    bench.write32(0x18, 1);  // source 6
    bench.write32(0x84, 2);  // source 33
    bench.write64(0x3000, std::uint64_t{1} << 6 | std::uint64_t{1} << 33);
  }

  Bench bench{"plic", "{sources: 42, contexts: 34}"};
};

TEST_F(PlicTest, ClaimsByPriority) {
  bench.drive("source[6]", true);
  bench.drive("source[33]", true);
  bench.drive("source[7]", true);
  EXPECT_TRUE(bench.level("irq[32]"));
  EXPECT_FALSE(bench.level("irq[33]"));
  EXPECT_EQ(bench.read32(kClaim).value, 33U);
  EXPECT_EQ(bench.read32(kClaim).value, 6U);
  EXPECT_EQ(bench.read32(kClaim).value, 0U);
  EXPECT_FALSE(bench.level("irq[32]"));
}

TEST_F(PlicTest, ALineThatIsStillHighFiresAgainAfterCompletion) {
  bench.drive("source[33]", true);
  bench.read32(kClaim);
  bench.write32(kClaim, 0xffffffff);
  EXPECT_FALSE(bench.level("irq[32]"));
  bench.write32(kClaim, 33);
  EXPECT_EQ(bench.read32(kClaim).value, 33U);
  bench.drive("source[33]", false);
  bench.write32(kClaim, 33);
  EXPECT_FALSE(bench.level("irq[32]"));
}

TEST_F(PlicTest, TheThresholdHidesButDoesNotDrop) {
  bench.write32(kThreshold, 1);
  bench.drive("source[6]", true);
  EXPECT_FALSE(bench.level("irq[32]"));
  EXPECT_EQ(bench.read32(0x1000).value, 1U << 6);
  bench.write32(kThreshold, 0);
  EXPECT_TRUE(bench.level("irq[32]"));
}

TEST(Doorbells, TheHostsMessagesAreCounted) {
  Bench bench{"et-doorbells"};
  bench.at("host").write32(0x4, 1);
  bench.write32(0x4, 1);
  EXPECT_EQ(bench.at("master").read32(0xc).value, 2U);
  bench.write32(0x8, 1);
  EXPECT_TRUE(bench.level("host_to_master"));
  bench.write32(0x8, 1);
  bench.write32(0x8, 1);
  EXPECT_FALSE(bench.level("host_to_master"));
}

TEST(Doorbells, TheServiceProcessorClearsBitByBit) {
  Bench bench{"et-doorbells"};
  bench.at("master").write32(0, 1);
  bench.write32(0, 4);
  EXPECT_FALSE(bench.level("host_to_service"));
  bench.at("clear_master").write32(0, 1);
  EXPECT_EQ(bench.read32(0).value, 4U);
  EXPECT_TRUE(bench.level("master_to_service"));
  bench.write32(0, 4);
  EXPECT_FALSE(bench.level("master_to_service"));
}

class I2cTest : public testing::Test {
 protected:
  I2cTest() {
    bench.write32(0x4, 0x42);
    bench.write32(0x6c, 1);
  }
  void commands(std::initializer_list<std::uint32_t> words) {
    for (const std::uint32_t word : words) bench.write32(0x10, word);
  }

  Bench bench{"i2c-controller"};
};

TEST_F(I2cTest, WritesARegisterAndReadsItBack) {
  commands({0x05, 0x11, 0x222});
  EXPECT_EQ(bench.sink("out").bytes.at(0x42'000 + 5 * 8 + 1), std::byte{0x22});
  commands({0x405, 0x100, 0x300});
  EXPECT_EQ(bench.read32(0x78).value, 2U);
  EXPECT_EQ(bench.read32(0x10).value, 0x11U);
  EXPECT_EQ(bench.read32(0x10).value, 0x22U);
  EXPECT_EQ(bench.read32(0x78).value, 0U);
}

TEST_F(I2cTest, ASilentDeviceAbortsTheTransfer) {
  bench.sink("out").refusing = true;
  commands({0x405, 0x300});
  EXPECT_EQ(bench.read32(0x78).value, 0U);
  EXPECT_EQ(bench.read32(0x34).value, 0x40U);
  bench.read32(0x40);
  EXPECT_EQ(bench.read32(0x34).value, 0U);
}

TEST_F(I2cTest, TheReceiveFifoIsBoundedAndEmptiedByDisabling) {
  for (int i = 0; i < 300; ++i) commands({0x405, 0x300});
  EXPECT_EQ(bench.read32(0x78).value, 256U);
  bench.write32(0x6c, 0);
  EXPECT_EQ(bench.read32(0x78).value, 0U);
}

TEST(RegisterBlock, StoresAndGivesConstants) {
  Bench bench{"register-block", R"(registers:
    plain: 0x0
    lock: {offset: 0x4, value: 1}
    rows: {offset: 0x10, reset: 0xf00, writable: 0xff, count: 2, stride: 8})"};
  for (const std::uint64_t offset : {0x0, 0x4, 0x18}) bench.write32(offset, 0x1234);
  EXPECT_EQ(bench.read64(0x0).value, 0x1'0000'1234U);
  EXPECT_EQ(bench.read32(0x18).value, 0xf34U);
  bench.read32(0x14);
  EXPECT_THAT(bench.warnings, ElementsAre("model: no register is modelled at offset 0x14"));
}

TEST(RegisterBlock, BadDescriptionsAreRefused) {
  const auto refuses = [](const std::string& registers, const std::string& message) {
    EXPECT_THAT([&] { Bench("register-block", "registers: {" + registers + "}"); },
                ThrowsMessage<InputError>(HasSubstr(message)));
  };
  refuses("a: {offset: 0, count: 2}, b: 4", "'b' overlaps 'a'");
  refuses("a: {offset: 0, value: 0x1_0000_0000}", "does not fit in 4 bytes");
  refuses("a: {offset: 0, value: 1, reset: 1}", "neither");
  refuses("a: {offset: 0, count: 0}", "'count' must be");
}

}  // namespace
}  // namespace meshvp
