#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <numeric>

#include "firmware/abi/kernel.h"
#include "tests/firmware/card.h"

namespace meshvp::test {
namespace {

Message simple(std::uint16_t id, std::uint16_t tag, std::uint64_t argument = 0, std::uint16_t flags = 0) {
  return join(EtSimpleCommand{{0, tag, id, flags}, argument});
}

class FirmwareCommands : public testing::Test, public Card {
 protected:
  void start_endless_kernel(std::uint16_t tag) {
    send(join(launch(1, 0, tag), ProbeArguments{kProbeSpin}));
    ASSERT_FALSE(try_receive());
  }

  std::uint32_t copy(std::uint16_t id, std::uint64_t host, std::uint64_t device, std::uint32_t size) {
    return ask(join(EtMessageHeader{.id = id}, EtCopyEntry{0, host, device, size})).status;
  }
};

TEST_F(FirmwareCommands, VersionsAndEcho) {
  const auto api = ask<EtVersionResponse>(simple(kEtCommandApiVersion, 7));
  EXPECT_THAT(api.header, testing::FieldsAre(16, 7, kEtCommandApiVersion + 1, 0));
  EXPECT_EQ(std::tuple(api.status, api.major, api.minor, api.patch), std::tuple(0, 2, 6, 0));

  const auto worker = ask<EtVersionResponse>(simple(kEtCommandFirmwareVersion, 8, kEtImageWorker), 1);
  EXPECT_EQ(std::tuple(worker.status, worker.image), std::tuple(kEtVersionOk, kEtImageWorker));
  EXPECT_EQ(ask<EtVersionResponse>(simple(kEtCommandFirmwareVersion, 9, 3)).status, kEtVersionBadImage);

  const std::uint64_t earlier = ask<EtEchoResponse>(simple(kEtCommandEcho, 1)).cycle;
  EXPECT_GT(ask<EtEchoResponse>(simple(kEtCommandEcho, 2)).cycle, earlier);
}

TEST_F(FirmwareCommands, TraceCommandsAreChecked) {
  const auto configure = [&](std::uint64_t shires, std::uint64_t harts) {
    return ask<EtStatusResponse>(join(EtTraceConfigureCommand{{.id = kEtCommandTraceConfigure}, shires, harts})).status;
  };
  EXPECT_EQ(configure(1, 1), kEtTraceConfigureOk);
  EXPECT_EQ(configure(4, 1), kEtTraceConfigureBadShireMask);
  EXPECT_EQ(configure(1, 0), kEtTraceConfigureBadHartMask);
  EXPECT_EQ(ask<EtStatusResponse>(simple(kEtCommandTraceControl, 0, kEtTraceWorkers)).status, kEtTraceControlOk);
  EXPECT_EQ(ask<EtStatusResponse>(simple(kEtCommandTraceControl, 0, 0)).status, kEtTraceControlBadTarget);
}

TEST_F(FirmwareCommands, UnknownAndGarbledCommandsGiveAnEventAndTheQueueLivesOn) {
  const auto unknown = ask<EtFirmwareErrorEvent>(simple(600, 33));
  EXPECT_THAT(unknown.header, testing::FieldsAre(16, kEtEventTag, kEtEventFirmwareError, 0));
  EXPECT_EQ(std::tuple(unknown.kind, unknown.detail), std::tuple(kEtErrorUnknownCommand, 33));

  for (const std::uint16_t size : {0, 7, 4000}) {
    send_as_is(join(EtSimpleCommand{{size, 0, kEtCommandEcho}}));
    EXPECT_EQ(receive<EtMessageHeader>().id, kEtEventFirmwareError);
  }
  EXPECT_EQ(ask<EtMessageHeader>(simple(kEtCommandEcho, 5)).tag, 5);
}

TEST_F(FirmwareCommands, NoResponseIsLostWhenTheRingsWrapOrFill) {
  // 19 bytes each, so that commands straddle the end of the ring. 100 responses are more than its partner holds.
  constexpr std::uint16_t kCommands = 100;
  for (std::uint16_t tag = 0; tag < kCommands; ++tag) {
    send(join(EtSimpleCommand{{0, tag, kEtCommandEcho}}, std::array<char, 3>{}));
    if (tag % 20 == 0) settle();
  }
  for (std::uint16_t tag = 0; tag < kCommands; ++tag) ASSERT_EQ(receive<EtMessageHeader>().tag, tag);
  EXPECT_FALSE(try_receive());
}

TEST_F(FirmwareCommands, CopyListsGatherAndScatter) {
  std::array<std::uint8_t, 200> source{};
  std::array<std::uint8_t, 200> result{};
  std::iota(source.begin(), source.end(), 1);
  const std::uint64_t from = pcie.bridge().map(std::as_writable_bytes(std::span{source}), false);
  const std::uint64_t to = pcie.bridge().map(std::as_writable_bytes(std::span{result}), true);
  const std::uint64_t scratchpad = ET_SCRATCHPAD_BASE + ET_SCRATCHPAD_SHIRE_STRIDE;

  send(join(EtMessageHeader{.id = kEtCommandCopyToDevice}, EtCopyEntry{0, from, kOut + 1, 133},
            EtCopyEntry{0, from + 133, scratchpad, 67}));
  send(join(EtMessageHeader{.id = kEtCommandCopyToHost, .flags = kEtFlagBarrier}, EtCopyEntry{0, to, kOut + 1, 100},
            EtCopyEntry{0, to + 100, kOut + 101, 33}, EtCopyEntry{0, to + 133, scratchpad, 67}));
  EXPECT_EQ(receive().status, kEtCopyDone);
  EXPECT_EQ(receive().status, kEtCopyDone);
  EXPECT_EQ(result, source);
}

TEST_F(FirmwareCommands, MoreCopiesThanChannelsAllFinish) {
  std::vector<std::uint64_t> source(10 * 512);
  std::iota(source.begin(), source.end(), 1);
  const std::uint64_t from = pcie.bridge().map(std::as_writable_bytes(std::span{source}), false);
  for (std::uint64_t offset = 0; offset < 10 * 4096; offset += 4096) {
    send(join(EtMessageHeader{.id = kEtCommandCopyToDevice}, EtCopyEntry{0, from + offset, kOut + offset, 4096}));
  }
  for (int i = 0; i < 10; ++i) EXPECT_EQ(receive().status, kEtCopyDone);
  EXPECT_EQ(read<std::uint64_t>(kOut, source.size()), source);
}

TEST_F(FirmwareCommands, BadCopiesAreRefused) {
  std::array<std::byte, 64> buffer{};
  const std::uint64_t host = pcie.bridge().map(buffer, true);
  const std::uint64_t end = layout.dram_base + layout.dram_bytes;

  EXPECT_EQ(copy(kEtCommandCopyToDevice, host, ET_HOST_DRAM_BASE - 1, 64), kEtCopyBadAddress);
  EXPECT_EQ(copy(kEtCommandCopyToHost, host, end - 63, 64), kEtCopyBadAddress);
  EXPECT_EQ(copy(kEtCommandCopyToHost, host, ~0UL, 64), kEtCopyBadAddress);
  EXPECT_EQ(copy(kEtCommandCopyToHost, host, ET_KERNEL_ENVIRONMENT, 64), kEtCopyBadAddress);
  EXPECT_EQ(copy(kEtCommandCopyToHost, host, kOut, 0), kEtCopyBadSize);
  EXPECT_EQ(ask(join(EtMessageHeader{.id = kEtCommandCopyToHost})).status, kEtCopyBadSize);
  EXPECT_EQ(copy(kEtCommandCopyToHost, host + (1UL << 30), kOut, 64), kEtCopyBusError);
  EXPECT_EQ(copy(kEtCommandCopyToHost, host, end - 64, 64), kEtCopyDone);
}

TEST_F(FirmwareCommands, OnlyABarrierWaitsForTheKernel) {
  start_endless_kernel(1);
  EXPECT_EQ(ask<EtMessageHeader>(simple(kEtCommandEcho, 2)).tag, 2);
  send(simple(kEtCommandEcho, 3, 0, kEtFlagBarrier));
  EXPECT_FALSE(try_receive());

  EXPECT_EQ(ask<EtStatusResponse>(simple(kEtCommandAbortKernel, 4, 9), 1).status, kEtAbortUnknownTag);
  EXPECT_EQ(ask<EtStatusResponse>(simple(kEtCommandAbortKernel, 5, 1), 1).status, kEtAbortOk);
  const auto launch = receive();
  EXPECT_EQ(std::tuple(launch.header.tag, launch.status), std::tuple(1, kEtLaunchAborted));
  EXPECT_EQ(receive<EtMessageHeader>().tag, 3);
}

TEST_F(FirmwareCommands, AbortingAQueueEndsAllItsCommandsAndNoOthers) {
  start_endless_kernel(1);
  send(join(launch(1, 0, 2), ProbeArguments{kProbeSpin}));
  send(join(launch(1, 0, 3), ProbeArguments{kProbeReport, kOut}), 1);
  send(simple(kEtCommandAbortQueue, 4), kPriorityOfQueue0);

  std::vector<std::pair<int, int>> statuses;
  while (const auto message = try_receive()) {
    const auto response = host::message_from<EtTimedResponse>(*message);
    const bool is_launch = response.header.id == kEtCommandLaunch + 1;
    statuses.emplace_back(response.header.tag,
                          is_launch ? response.status : host::message_from<EtStatusResponse>(*message).status);
  }
  using testing::Pair;
  EXPECT_THAT(statuses, testing::ElementsAre(Pair(2, kEtLaunchAborted), Pair(1, kEtLaunchAborted), Pair(4, kEtAbortOk),
                                             Pair(3, kEtLaunchDone)));
  EXPECT_EQ(probe(kProbeReport, 1), kEtLaunchDone);
}

}  // namespace
}  // namespace meshvp::test
