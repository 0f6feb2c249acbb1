#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "models/core/forwarder.h"
#include "models/core/registers.h"

namespace meshvp {

/// The type 0 configuration space of one function, with two 64-bit BARs and MSI.
/// The host and the chip's own software reach the same registers; only the latter may unlock the read-only fields.
class ConfigSpace {
 public:
  struct Identity {
    std::uint32_t vendor;
    std::uint32_t device;
    std::uint64_t bar0_size;
    std::uint64_t bar2_size;
  };
  struct Message {
    std::uint64_t address;
    std::uint32_t data;
  };

  /// `moved` is called when the addresses that the function answers at may have changed.
  ConfigSpace(RegisterPort& port, const Identity& identity, std::function<void()> moved);

  /// Where BAR 0 or BAR 2 lies; nothing while memory space is off.
  [[nodiscard]] std::optional<AddressRange> bar(unsigned number) const;
  [[nodiscard]] bool bus_master() const;
  /// Nothing unless the host has granted that vector.
  [[nodiscard]] std::optional<Message> message(unsigned vector) const;

 private:
  using Word = Register<std::uint32_t>;

  /// `unlockable` are the read-only bits that the chip may write.
  Word& add(const RegisterSpec& spec, std::uint32_t unlockable = 0);
  /// Gives its low and high halves.
  std::pair<Word*, Word*> add_bar(const char* low, const char* high, std::uint64_t offset, std::uint64_t size,
                                  std::uint32_t flags);

  RegisterPort& port_;
  Identity identity_;
  std::function<void()> moved_;
  std::deque<Word> words_;
  Word* command_;
  std::pair<Word*, Word*> bar0_;
  std::pair<Word*, Word*> bar2_;
  Word* msi_control_;
  Word* msi_address_;
  Word* msi_data_;
  Word* unlock_;
};

}  // namespace meshvp
