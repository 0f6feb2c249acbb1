#pragma once

#include <array>
#include <cstdint>

#include "models/et/tensor_unit.h"
#include "models/riscv/hart.h"

namespace meshvp::et {

class Minion;

using cpu::Flow;

inline constexpr riscv::Features kGraphicsOn = riscv::kFirstFamilyFeature;
/// The exception that asks machine mode to emulate an instruction.
inline constexpr auto kEmulate = static_cast<riscv::Cause>(30);

/// One of a minion's two threads.
class MinionHart : public riscv::Hart {
 public:
  MinionHart(const Setup& setup, Minion& minion);

  std::array<std::uint64_t, 8> m{};  ///< The mask registers, of 8 bits each.
  std::uint64_t gsc_progress = 0;    ///< The first lane of the next gather, scatter or packed atomic.
  TensorUnit tensor{*this};

  [[nodiscard]] unsigned thread() const { return id() & 1; }
  /// The minion's number on the chip.
  [[nodiscard]] std::uint64_t minion_id() const { return id() >> 1; }
  [[nodiscard]] Minion& minion() const { return minion_; }

  [[nodiscard]] bool tensor_enabled() const;
  [[nodiscard]] bool scratchpad_enabled() const;
  /// Whether the shire allows cooperative loads and stores.
  [[nodiscard]] bool cooperative() const;
  /// Thread 0 of the minion with this number on the chip, or null.
  [[nodiscard]] MinionHart* find_minion(std::uint64_t number) const;
  [[nodiscard]] std::uint64_t shire_id() const;
  [[nodiscard]] unsigned minions_per_shire() const;

 private:
  Minion& minion_;
};

}  // namespace meshvp::et
