#include "platform/netlist/path.h"

#include <fmt/format.h>

#include <algorithm>

namespace meshvp::netlist {

bool Indices::is_pattern() const { return std::find(values.begin(), values.end(), kAny) != values.end(); }

bool Indices::matches(const Indices& place) const {
  if (count != 0 && count != place.count) return false;
  return std::equal(values.begin(), values.begin() + count, place.values.begin(),
                    [](std::int64_t wanted, std::int64_t found) { return wanted == kAny || wanted == found; });
}

std::string Indices::text() const {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    text += '[';
    text += values[i] == kAny ? "*" : fmt::format_int{values[i]}.c_str();
    text += ']';
  }
  return text;
}

Indices Step::evaluate(Context& context) const {
  Indices place;
  for (const std::optional<Expression>& index : indices) {
    place.values[place.count++] = index ? index->evaluate(context).integer(index->where) : Indices::kAny;
  }
  return place;
}

Path parse_path(Parser& parser) {
  Path path;
  do {
    Step& step = path.emplace_back(Step{parser.name("*")});
    while (step.indices.size() < Indices::kMost && parser.accept("[")) {
      step.indices.push_back(parser.accept("*") ? std::nullopt : std::optional{parser.expression()});
      parser.expect("]");
    }
  } while (parser.accept("."));
  return path;
}

Path parse_path(const Value& text) {
  Parser parser{text};
  Path path = parse_path(parser);
  parser.expect_end();
  return path;
}

}  // namespace meshvp::netlist
