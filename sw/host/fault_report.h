#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "platform/board.h"
#include "sw/host/types.h"

namespace meshvp::host {

/// As in "harts 0-63, 128". The numbers ascend.
std::string name_harts(std::span<const std::uint64_t> harts);

/// A line for each group of harts that failed alike, each after a newline.
std::string describe_faults(std::span<const Fault> faults, const Board& board);

}  // namespace meshvp::host
