#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "models/core/processor.h"

namespace meshvp {

/// As in "hart 3" or "64 harts (0-63)". The ids ascend.
std::string name_harts(std::span<const std::uint64_t> ids);

/// A line for each group of harts that do the same thing at the same place; blocked ones first, those that are off not
/// at all. Each line begins with a newline. `describe` names an address.
std::string summarise_harts(std::span<const Processor* const> harts,
                            const std::function<std::string(std::uint64_t)>& describe);

}  // namespace meshvp
