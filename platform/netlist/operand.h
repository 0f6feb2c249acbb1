// What expressions compute with.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

#include "models/core/value.h"

namespace meshvp::netlist {

struct Number {
  /// Sizes and cycle counts have none, so that they mix with addresses.
  enum class Unit : std::uint8_t { kNone, kHertz, kPicoseconds, kBytesPerSecond };

  /// Reads a number with any unit, or a boolean.
  static Number parse(const Value& value);
  [[nodiscard]] std::string text() const;

  __int128_t count = 0;
  Unit unit = Unit::kNone;
  bool hexadecimal = false;  ///< What is computed from an address is written like one.
};

/// A computed number, or a piece of the netlist, which is read as a number only when arithmetic needs one.
class Operand {
 public:
  Operand() = default;
  explicit Operand(Number number) : content_{number} {}
  explicit Operand(Value value) : content_{std::move(value)} {}
  static Operand of(__int128_t count) { return Operand{Number{count}}; }

  /// Null for a computed number.
  [[nodiscard]] const Value* written() const { return std::get_if<Value>(&content_); }
  [[nodiscard]] bool is_list() const { return written() != nullptr && (written()->is_list() || written()->is_null()); }
  [[nodiscard]] bool is_map() const { return written() != nullptr && written()->is_map(); }

  // `where` is the expression that wants it in this form.
  [[nodiscard]] Value value(const Location& where) const;
  [[nodiscard]] std::string text(const Location& where) const;
  [[nodiscard]] Number number(const Location& where) const;
  /// A number that has no unit and fits.
  [[nodiscard]] std::int64_t integer(const Location& where) const;
  [[nodiscard]] const Value::List& list(const Location& where) const;
  [[nodiscard]] bool truth(const Location& where) const;
  [[nodiscard]] bool equals(const Operand& other, const Location& where) const;

 private:
  [[nodiscard]] bool is_word() const;
  [[noreturn]] void mismatch(const char* wanted, const Location& where) const;

  std::variant<Value, Number> content_;
};

}  // namespace meshvp::netlist
