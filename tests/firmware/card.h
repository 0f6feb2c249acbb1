#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "firmware/abi/address_map.h"
#include "firmware/abi/commands.h"
#include "platform/board.h"
#include "sw/host/et/boot.h"
#include "sw/host/et/queue.h"
#include "sw/host/pcie_function.h"
#include "tests/firmware/probe.h"

namespace meshvp::test {

using Message = std::vector<std::byte>;

/// The bytes of `parts`, one after another.
template <typename... Parts>
Message join(const Parts&... parts) {
  Message bytes;
  const auto append = [&](std::span<const std::byte> part) { bytes.insert(bytes.end(), part.begin(), part.end()); };
  (append(std::as_bytes(std::span{&parts, 1})), ...);
  return bytes;
}

/// A board whose console is kept.
struct LoggedBoard {
  explicit LoggedBoard(const std::vector<std::string>& sets = {});

  std::string console;
  Board board;
  host::PcieFunction pcie{board};
};

/// etsoc1-small, booted, with the probe kernel in memory. Tests speak the queue protocol to it directly.
class Card : public LoggedBoard {
 public:
  static constexpr std::uint64_t kArguments = ET_HOST_DRAM_BASE + 0x10'0000;
  static constexpr std::uint64_t kOut = ET_HOST_DRAM_BASE + 0x20'0000;
  static constexpr std::uint64_t kExceptions = ET_HOST_DRAM_BASE + 0x30'0000;
  static constexpr std::uint64_t kSpare = ET_HOST_DRAM_BASE + 0x40'0000;
  static constexpr unsigned kPriorityOfQueue0 = 2;

  explicit Card(const std::vector<std::string>& sets = {});

  /// Fills in the size. Queues 2 and 3 are the priority queues of 0 and 1.
  void send(Message command, unsigned queue = 0);
  void send_as_is(const Message& command, unsigned queue = 0);
  /// Gives the board a millisecond.
  void settle();
  /// The next message, or nothing if a millisecond brings none.
  std::optional<Message> try_receive();

  template <typename Response = EtTimedResponse>
  Response receive() {
    return host::message_from<Response>(try_receive().value());
  }
  template <typename Response = EtTimedResponse>
  Response ask(const Message& command, unsigned queue = 0) {
    send(command, queue);
    return receive<Response>();
  }

  /// A launch of the probe kernel, with arguments to follow inline.
  [[nodiscard]] EtLaunchCommand launch(std::uint64_t shires, std::uint16_t flags = 0, std::uint16_t tag = 0) const;
  std::uint32_t probe(ProbeAction action, std::uint64_t shires);

  template <typename T>
  std::vector<T> read(std::uint64_t address, std::size_t count) {
    std::vector<T> items(count);
    pcie.read(layout.place_of(address), std::as_writable_bytes(std::span{items}));
    return items;
  }

  host::EtLayout layout;

 private:
  std::uint64_t entry_;
  std::vector<host::EtQueue> queues_;
  host::EtQueue completions_;
  std::deque<Message> received_;
};

}  // namespace meshvp::test
