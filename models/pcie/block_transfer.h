// Moves blocks of any length over a Bus: by DMI where it is granted, and otherwise a line at a time.
#pragma once

#include <cstdint>
#include <span>

#include "models/core/bus.h"

namespace meshvp {

// Both stop at the first error. They belong in a SystemC thread.
bool read_block(Bus& bus, std::uint64_t address, std::span<std::byte> data, const Origin& origin);
bool write_block(Bus& bus, std::uint64_t address, std::span<const std::byte> data, const Origin& origin);

}  // namespace meshvp
