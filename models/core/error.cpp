#include "models/core/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace meshvp {
namespace {

std::string located(const Location& where, std::string_view cause) {
  if (!where.file) return std::string{cause};
  if (where.line == 0) return fmt::format("{}: {}", *where.file, cause);
  return fmt::format("{}:{}: {}", *where.file, where.line, cause);
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(to[i - 1]));
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

InputError::InputError(const Location& where, std::string_view cause) : runtime_error{located(where, cause)} {}

std::string suggest(std::string_view word, std::span<const std::string> candidates) {
  const std::string* nearest = nullptr;
  std::size_t least = std::min(word.size(), word.size() / 4 + 3);
  for (const std::string& candidate : candidates) {
    if (word.size() > candidate.size() + least) continue;
    if (const std::size_t distance = edit_distance(word, candidate); distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest != nullptr ? fmt::format("; did you mean '{}'?", *nearest) : "";
}

}  // namespace meshvp
