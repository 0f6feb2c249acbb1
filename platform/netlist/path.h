// Names of instances, ports and parameters, as in shire[n + 1].minion[*].bus.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "platform/netlist/parser.h"

namespace meshvp::netlist {

/// A place in an array, or a pattern of places.
struct Indices {
  static constexpr std::size_t kMost = 4;
  static constexpr std::int64_t kAny = std::numeric_limits<std::int64_t>::min();

  [[nodiscard]] bool is_pattern() const;
  /// With no indices at all, a pattern matches every place.
  [[nodiscard]] bool matches(const Indices& place) const;
  /// As in "[1][*]".
  [[nodiscard]] std::string text() const;
  auto operator<=>(const Indices&) const = default;

  std::size_t count = 0;
  std::array<std::int64_t, kMost> values{};
};

/// One name of a path, with what its brackets hold.
struct Step {
  [[nodiscard]] Indices evaluate(Context& context) const;

  std::string name;
  std::vector<std::optional<Expression>> indices;  ///< Nothing for `*`.
};

using Path = std::vector<Step>;

/// Reads as much as makes a path.
Path parse_path(Parser& parser);
/// Reads text that is one path.
Path parse_path(const Value& text);

}  // namespace meshvp::netlist
