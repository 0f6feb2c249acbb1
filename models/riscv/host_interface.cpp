#include "models/riscv/host_interface.h"

#include <fmt/core.h>

#include <array>
#include <string>

namespace meshvp::riscv {
namespace {

constexpr std::uint64_t kPutCharacter = 0x0101;
constexpr std::uint64_t kWriteCall = 64;
constexpr std::uint64_t kExitCall = 93;
constexpr std::uint64_t kLongestWrite = kMiB;

/// One request, while it is served.
class Request {
 public:
  Request(cpu::Core& hart, Bus& bus) : hart_{hart}, bus_{bus} {}

  template <typename T>
  bool get(std::uint64_t address, T* items, std::size_t count = 1) {
    const auto bytes = std::as_writable_bytes(std::span{items, count});
    return bus_.debug_read(address, bytes, hart_.origin()) == bytes.size();
  }

  void put(std::uint64_t address, std::uint64_t word) {
    bus_.debug_write(address, std::as_bytes(std::span{&word, 1}), hart_.origin());
  }

  void exit(std::uint64_t code) {
    if (code == 0) return finish({ExitStatus::kPassed, ""});
    fail(fmt::format("exited with code {}", code));
  }

  /// The block holds the call's number, which its result replaces, and then its arguments.
  void call_system(std::uint64_t block) {
    std::array<std::uint64_t, 4> words{};
    if (!get(block, &words)) return fail(fmt::format("wrote {:#x} to tohost, which is no request", block));
    const auto [number, first, buffer, size] = words;
    if (number == kExitCall) return exit(first);
    if (number != kWriteCall) return fail(fmt::format("made system call {}; tohost has only write and exit", number));
    std::string text(std::min(size, kLongestWrite), '\0');
    if (!get(buffer, text.data(), text.size())) {
      return fail(fmt::format("asked to print {} bytes at {:#x}, which are not in memory", size, buffer));
    }
    hart_.simulation().print(text);
    put(block, text.size());
  }

 private:
  void fail(const std::string& deed) {
    finish({ExitStatus::kFailed, fmt::format("hart {} {}", hart_.origin().hart, deed)});
  }

  void finish(const Verdict& verdict) {
    hart_.suspend(Processor::Activity::kOff);
    hart_.simulation().finish(verdict);
  }

  cpu::Core& hart_;
  Bus& bus_;
};

}  // namespace

void HostInterface::serve(cpu::Core& hart, Bus& bus) const {
  Request request{hart, bus};
  std::uint64_t word = 0;
  if (!tohost || !request.get(*tohost, &word) || word == 0) return;
  if (word >> 48 == kPutCharacter) {
    hart.simulation().print(std::string(1, static_cast<char>(word)));
  } else if (word % 2 == 1) {
    return request.exit(word >> 1);
  } else {
    request.call_system(word);
    if (fromhost) request.put(*fromhost, 1);
  }
  request.put(*tohost, 0);
}

}  // namespace meshvp::riscv
