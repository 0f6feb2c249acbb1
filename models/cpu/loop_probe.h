// Finds loops that can do nothing new until memory changes, so that the scheduler can park them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/cpu/micro_op.h"

namespace meshvp::cpu {

/// Some bytes of an aligned word of host memory, which an idle loop uses.
struct WatchedWord {
  const std::byte* host;
  std::uint64_t address;  ///< The guest's, for messages.
  std::uint64_t mask = 0;
  std::uint64_t value = 0;   ///< As the loop first found it.
  std::uint64_t latest = 0;  ///< As it last left it.

  static const std::byte* containing(const std::byte* byte) {
    return byte - reinterpret_cast<std::uintptr_t>(byte) % sizeof value;
  }
  [[nodiscard]] std::uint64_t present_value() const;
};

/// Follows a core one instruction at a time, to prove that it comes back to the same registers and memory.
class LoopProbe {
 public:
  enum class Finding : std::uint8_t { kNotYet, kIdle, kBusy };

  explicit LoopProbe(const Core& core);

  /// Call around each access that uses host memory. An access of any other kind calls `give_up`.
  void before_access(const std::byte* host, std::uint64_t address, std::size_t size);
  void after_access(bool synchronises);
  void give_up() { busy_ = true; }
  /// Call after each instruction, with its operations.
  Finding after_instruction(const Core& core, std::span<const MicroOp> ops, Flow flow);

  [[nodiscard]] std::span<const WatchedWord> words() const { return words_; }

 private:
  std::uint64_t pc_;
  std::vector<std::byte> registers_;
  std::vector<WatchedWord> words_;
  std::size_t touched_ = 0;
  unsigned instructions_ = 0;
  bool accessed_ = false;
  bool busy_ = false;
};

/// Says when a probe is worth its cost: when a core ends two turns with the same integer registers.
class LoopSuspicion {
 public:
  bool after_turn(const Core& core);
  void note(LoopProbe::Finding finding);

 private:
  std::uint64_t previous_ = 0;
  std::uint64_t fingerprint_ = 0;
  std::uint16_t age_ = 0;
  std::uint16_t lifetime_ = 1;  ///< Of a fingerprint, in turns. It doubles, to catch loops of several turns.
  std::uint16_t rest_ = 0;      ///< Turns to let pass after a probe that failed.
  std::uint16_t next_rest_ = 4;
};

}  // namespace meshvp::cpu
