#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

namespace meshvp::cpu {

class Core;

/// The cores whose idle loops are parked, each until a word that it reads changes.
class Parking {
 public:
  [[nodiscard]] bool empty() const { return cores_.empty(); }

  void add(Core& core);
  void remove(Core& core);
  /// A synchronising store has changed these bytes. Its readers go on at once, so they see even a brief value.
  void changed(const std::byte* host, std::size_t size);
  /// Looks for changes that come with no notice: ordinary stores, DMA and the host.
  void scan();

 private:
  std::map<std::uint32_t, Core*> cores_;                          ///< By rank.
  std::set<std::pair<const std::byte*, std::uint32_t>> readers_;  ///< Each watched word, with a core's rank.
};

}  // namespace meshvp::cpu
