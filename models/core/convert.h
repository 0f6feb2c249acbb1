// How users write each type of value, in netlists and on the command line.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "models/core/bit_mask.h"
#include "models/core/units.h"
#include "models/core/value.h"

namespace meshvp {

/// `parse` throws an InputError at the value's location; `print` gives text that parses back.
/// Numbers are decimal or 0x hexadecimal, may hold `_`, and carry a unit where the type has one.
template <typename T>
struct Convert {
  static T parse(const Value& value);
  static std::string print(const T& value);
  static std::string type_name();
};

template <typename T>
struct Convert<std::vector<T>> {
  static std::vector<T> parse(const Value& value) {
    std::vector<T> items;
    for (const Value& item : value.list()) items.push_back(Convert<T>::parse(item));
    return items;
  }
  static std::string print(const std::vector<T>& items) {
    std::string text;
    for (const T& item : items) text += (text.empty() ? "" : ", ") + Convert<T>::print(item);
    return "[" + text + "]";
  }
  static std::string type_name() { return "list of " + Convert<T>::type_name(); }
};

// The types that convert.cpp defines. A model specialises Convert for a type of its own.
extern template struct Convert<bool>;
extern template struct Convert<int>;
extern template struct Convert<unsigned>;
extern template struct Convert<std::uint64_t>;
extern template struct Convert<double>;
extern template struct Convert<std::string>;
extern template struct Convert<Bytes>;
extern template struct Convert<BytesPerSecond>;
extern template struct Convert<Cycles>;
extern template struct Convert<Hertz>;
extern template struct Convert<Time>;
extern template struct Convert<BitMask>;
extern template struct Convert<Value>;

template <typename T>
T parse(const Value& value) {
  return Convert<T>::parse(value);
}

template <typename T>
std::string to_text(const T& value) {
  return Convert<T>::print(value);
}

}  // namespace meshvp
