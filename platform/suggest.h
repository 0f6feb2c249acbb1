#pragma once

#include <span>
#include <string>
#include <string_view>

namespace meshvp {

/// Ends a message about an unknown `word` with the nearest candidate or, if none is near, with the first few.
std::string suggest_or_list(std::string_view word, std::span<const std::string> candidates);

}  // namespace meshvp
