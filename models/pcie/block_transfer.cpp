#include "models/pcie/block_transfer.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace meshvp {
namespace {

constexpr std::uint64_t kLineBytes = 64;

/// Writes if `Byte` is const.
template <typename Byte>
bool move_block(Bus& bus, std::uint64_t address, std::span<Byte> data, const Origin& origin) {
  constexpr bool kWrite = std::is_const_v<Byte>;
  while (!data.empty()) {
    const std::optional<Bus::Direct> grant = bus.direct(address, origin);
    const bool direct = grant && (grant->writable || !kWrite);
    const std::uint64_t last = direct ? grant->last : address | (kLineBytes - 1);
    const std::span<Byte> part = data.first(std::min<std::uint64_t>(data.size() - 1, last - address) + 1);
    if (direct) {
      std::byte* there = grant->host + (address - grant->first);
      if constexpr (kWrite) {
        std::memcpy(there, part.data(), part.size());
      } else {
        std::memcpy(part.data(), there, part.size());
      }
    } else if constexpr (kWrite) {
      if (!bus.write(address, part, origin).ok) return false;
    } else {
      if (!bus.read(address, part, origin).ok) return false;
    }
    address += part.size();
    data = data.subspan(part.size());
  }
  return true;
}

}  // namespace

bool read_block(Bus& bus, std::uint64_t address, std::span<std::byte> data, const Origin& origin) {
  return move_block(bus, address, data, origin);
}

bool write_block(Bus& bus, std::uint64_t address, std::span<const std::byte> data, const Origin& origin) {
  return move_block(bus, address, data, origin);
}

}  // namespace meshvp
