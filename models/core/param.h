#pragma once

#include <concepts>
#include <optional>
#include <string>

#include "models/core/convert.h"
#include "models/core/declaration.h"

namespace meshvp {

class ParamBase : public Declaration {
 public:
  [[nodiscard]] virtual std::string type_name() const = 0;
  [[nodiscard]] virtual std::string value_text() const = 0;
  /// As in "1 to 32"; empty if any value will do.
  [[nodiscard]] virtual std::string range_text() const = 0;

  /// Refuses the netlist, at the line that set this parameter.
  [[noreturn]] void fail(std::string_view cause) const;

 protected:
  ParamBase(Model* owner, const char* name, const char* help) : Declaration{owner, Kind::kParameter, name, help} {}

  /// What the netlist gives, or null.
  [[nodiscard]] const Value* setting() const;
};

template <typename T>
struct Range {
  T least;
  T most;
};

/// A value that the netlist may set. `T` is any type with a Convert; a Value takes any structure.
template <typename T>
class Param final : public ParamBase {
 public:
  Param(Model* owner, const char* name, T fallback, const char* help)
      : ParamBase{owner, name, help}, value_{std::move(fallback)} {
    if (const Value* given = setting()) value_ = parse<T>(*given);
  }

  Param(Model* owner, const char* name, T fallback, const char* help, Range<T> range) requires std::totally_ordered<T>
      : Param{owner, name, fallback, help} {
    range_ = range;
    if (value_ < range.least || value_ > range.most) fail(value_text() + " is outside the range " + range_text());
  }

  const T& operator*() const { return value_; }
  const T* operator->() const { return &value_; }

  [[nodiscard]] std::string type_name() const override { return Convert<T>::type_name(); }
  [[nodiscard]] std::string value_text() const override { return to_text(value_); }
  [[nodiscard]] std::string range_text() const override {
    return range_ ? to_text(range_->least) + " to " + to_text(range_->most) : "";
  }

 private:
  T value_;
  std::optional<Range<T>> range_;
};

}  // namespace meshvp
