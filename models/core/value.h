#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/core/error.h"

namespace meshvp {

/// A piece of a netlist: text, a list or a map, and where it was written. Immutable, and cheap to copy.
/// Asking for the wrong shape throws an InputError at the value's location.
class Value {
 public:
  struct Entry;
  using List = std::vector<Value>;
  using Map = std::vector<Entry>;  ///< In the order written.

  /// Nothing written; it serves as an empty list or map.
  Value() = default;
  explicit Value(Location where);
  explicit Value(std::string text, Location where = {});
  explicit Value(List list, Location where = {});
  explicit Value(Map map, Location where = {});

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_map() const;

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] const List& list() const;
  [[nodiscard]] const Map& map() const;
  [[nodiscard]] const Location& location() const;

  /// A map's value for `key`, or null.
  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] const Value& at(std::string_view key) const;
  /// Refuses a map with any other key, and suggests the nearest.
  void allow_keys(std::initializer_list<std::string_view> keys) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

struct Value::Entry {
  Value key;  ///< Always text.
  Value value;
};

}  // namespace meshvp
