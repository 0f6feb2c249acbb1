#include "platform/suggest.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/core/error.h"

namespace meshvp {

std::string suggest_or_list(std::string_view word, std::span<const std::string> candidates) {
  constexpr std::size_t kMostListed = 16;
  std::string nearest = suggest(word, candidates);
  if (!nearest.empty() || candidates.empty()) return nearest;
  return fmt::format("; choose from {}{}", fmt::join(candidates.first(std::min(candidates.size(), kMostListed)), ", "),
                     candidates.size() > kMostListed ? ", ..." : "");
}

}  // namespace meshvp
