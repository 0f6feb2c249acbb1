#include "models/core/value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace meshvp {

struct Value::Node {
  std::variant<std::monostate, std::string, List, Map> content;
  Location where;

  [[noreturn]] static void mismatch(const Value& value, std::string_view wanted) {
    constexpr std::array kShapes{"nothing", "", "a list", "a map"};
    if (value.is_text()) value.fail(fmt::format("expected {}, found '{}'", wanted, value.text()));
    value.fail(
        fmt::format("expected {}, found {}", wanted, kShapes.at(value.node_ ? value.node_->content.index() : 0)));
  }
};

Value::Value(Location where) : node_{std::make_shared<Node>(Node{{}, std::move(where)})} {}
Value::Value(std::string text, Location where)
    : node_{std::make_shared<Node>(Node{std::move(text), std::move(where)})} {}
Value::Value(List list, Location where) : node_{std::make_shared<Node>(Node{std::move(list), std::move(where)})} {}
Value::Value(Map map, Location where) : node_{std::make_shared<Node>(Node{std::move(map), std::move(where)})} {}

bool Value::is_null() const { return !node_ || std::holds_alternative<std::monostate>(node_->content); }
bool Value::is_text() const { return node_ && std::holds_alternative<std::string>(node_->content); }
bool Value::is_list() const { return node_ && std::holds_alternative<List>(node_->content); }
bool Value::is_map() const { return node_ && std::holds_alternative<Map>(node_->content); }

const std::string& Value::text() const {
  if (!is_text()) Node::mismatch(*this, "a single value");
  return std::get<std::string>(node_->content);
}

const Value::List& Value::list() const {
  static const List kEmpty;
  if (is_null()) return kEmpty;
  if (!is_list()) Node::mismatch(*this, "a list");
  return std::get<List>(node_->content);
}

const Value::Map& Value::map() const {
  static const Map kEmpty;
  if (is_null()) return kEmpty;
  if (!is_map()) Node::mismatch(*this, "a map of keys and values");
  return std::get<Map>(node_->content);
}

const Location& Value::location() const {
  static const Location kNowhere;
  return node_ ? node_->where : kNowhere;
}

const Value* Value::find(std::string_view key) const {
  for (const Entry& entry : map()) {
    if (entry.key.text() == key) return &entry.value;
  }
  return nullptr;
}

const Value& Value::at(std::string_view key) const {
  const Value* value = find(key);
  if (value == nullptr) fail(fmt::format("the key '{}' is missing", key));
  return *value;
}

void Value::allow_keys(std::initializer_list<std::string_view> keys) const {
  for (const Entry& entry : map()) {
    const std::string& key = entry.key.text();
    if (std::find(keys.begin(), keys.end(), key) != keys.end()) continue;
    const std::string hint = suggest(key, std::vector<std::string>(keys.begin(), keys.end()));
    entry.key.fail(fmt::format("unknown key '{}'{}", key,
                               hint.empty() ? fmt::format("; the keys here are {}", fmt::join(keys, ", ")) : hint));
  }
}

void Value::fail(std::string_view cause) const { throw InputError{location(), cause}; }

}  // namespace meshvp
