#include "tests/firmware/card.h"

#include <chrono>
#include <cstring>

#include "platform/elf_file.h"

namespace meshvp::test {

LoggedBoard::LoggedBoard(const std::vector<std::string>& sets)
    : board{"etsoc1-small",
            {.simulation = {.console = [this](std::string_view text) { console += text; }}, .sets = sets}} {}

Card::Card(const std::vector<std::string>& sets)
    : LoggedBoard{sets}, layout{host::boot_et_board(pcie, {})}, completions_{pcie, layout.completion_queue} {
  for (const auto& place : layout.submission_queues) queues_.emplace_back(pcie, place);
  const EtQueueSet priority = pcie.read_value<EtMasterDirectory>({2, ET_BAR2_MASTER_DIRECTORY}).priority;
  for (std::uint64_t i = 0; i < priority.count; ++i) {
    queues_.emplace_back(pcie, layout.submission_queues.front() + (priority.offset + i * priority.size));
  }

  const ElfFile kernel{PROBE_KERNEL};
  entry_ = kernel.entry();
  pcie.write(layout.place_of(kernel.segments().front().address), kernel.segments().front().data);
}

void Card::send(Message command, unsigned queue) {
  const auto size = static_cast<std::uint16_t>(command.size());
  std::memcpy(command.data(), &size, sizeof size);
  send_as_is(command, queue);
}

void Card::send_as_is(const Message& command, unsigned queue) {
  queues_.at(queue).push(command);
  pcie.write_value(layout.doorbell, layout.doorbell_value);
}

void Card::settle() { pcie.sleep_until(pcie.now() + std::chrono::milliseconds{1}); }

std::optional<Message> Card::try_receive() {
  if (received_.empty()) {
    settle();
    const Message bytes = completions_.pop_all();
    for (std::span rest{bytes}; !rest.empty();) {
      const auto message = rest.first(sizeof(EtMessageHeader) + host::message_from<EtMessageHeader>(rest).size);
      received_.emplace_back(message.begin(), message.end());
      rest = rest.subspan(message.size());
    }
  }
  if (received_.empty()) return std::nullopt;
  Message first = received_.front();
  received_.pop_front();
  return first;
}

EtLaunchCommand Card::launch(std::uint64_t shires, std::uint16_t flags, std::uint16_t tag) const {
  const EtMessageHeader header{0, tag, kEtCommandLaunch, static_cast<std::uint16_t>(flags | kEtFlagInlineArguments)};
  return {header, entry_, kArguments, kExceptions, shires};
}

std::uint32_t Card::probe(ProbeAction action, std::uint64_t shires) {
  return ask(join(launch(shires), ProbeArguments{action, kOut})).status;
}

}  // namespace meshvp::test
