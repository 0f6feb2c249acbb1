#pragma once

#include <span>
#include <string>

#include "platform/board.h"
#include "sw/host/types.h"

namespace meshvp::host {

/// A line for each group of harts that failed alike, each after a newline.
std::string describe_faults(std::span<const Fault> faults, const Board& board);

}  // namespace meshvp::host
