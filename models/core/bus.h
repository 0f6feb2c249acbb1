#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "models/core/access.h"
#include "models/core/units.h"

namespace meshvp {

/// An initiator's view of memory, free of SystemC, for cores and engines that are plain classes.
class Bus {
 public:
  /// A grant of direct access to the addresses `first` to `last`.
  struct Direct {
    std::byte* host;  ///< Where `first` lies.
    std::uint64_t first;
    std::uint64_t last;
    bool writable;
  };

  struct Answer {
    bool ok;
    Time done;  ///< When the access completes.
    Time steady_until{
        0};  ///< Of a read: before then, another would give the same and do nothing, unless someone writes.
  };

  // These start at the simulation's `now`. A target may block them, so they belong in a SystemC thread.
  virtual Answer read(std::uint64_t address, std::span<std::byte> data, const Origin& origin) = 0;
  virtual Answer write(std::uint64_t address, std::span<const std::byte> data, const Origin& origin) = 0;
  /// Leaves the word's old value in `old`.
  virtual Answer modify(std::uint64_t address, std::span<std::byte> old, const Atomic& atomic,
                        const Origin& origin) = 0;

  // These take no time and have no side effects. They give the number of leading bytes done.
  virtual std::size_t debug_read(std::uint64_t address, std::span<std::byte> data, const Origin& origin) = 0;
  virtual std::size_t debug_write(std::uint64_t address, std::span<const std::byte> data, const Origin& origin) = 0;

  /// Nothing if the target refuses, or if the user has turned DMI off. Answers are remembered.
  virtual std::optional<Direct> direct(std::uint64_t address, const Origin& origin) = 0;
  /// `listener` is called whenever grants are withdrawn.
  virtual void on_invalidate(std::function<void()> listener) = 0;

 protected:
  ~Bus() = default;
};

}  // namespace meshvp
