#include "platform/netlist/operand.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <limits>

#include "models/core/convert.h"

namespace meshvp::netlist {
namespace {

bool is_boolean(const std::string& text) {
  constexpr std::array kWords{"true", "false", "yes", "no", "on", "off"};
  return std::any_of(kWords.begin(), kWords.end(),
                     [&](const char* word) { return strcasecmp(text.c_str(), word) == 0; });
}

bool starts_with_digit(std::string_view text) { return !text.empty() && text[0] >= '0' && text[0] <= '9'; }

}  // namespace

Number Number::parse(const Value& value) {
  const std::string& text = value.text();
  if (text.starts_with('-') && starts_with_digit(std::string_view{text}.substr(1))) {
    Number number = parse(Value{text.substr(1), value.location()});
    number.count = -number.count;
    return number;
  }
  if (!starts_with_digit(text)) {
    return {is_boolean(text) ? std::uint64_t{meshvp::parse<bool>(value)} : meshvp::parse<std::uint64_t>(value)};
  }
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (text.ends_with("Hz")) return {meshvp::parse<Hertz>(value).count, Unit::kHertz};
  if (text.ends_with("/s")) return {meshvp::parse<BytesPerSecond>(value).count, Unit::kBytesPerSecond};
  if (text.ends_with("cycles")) return {meshvp::parse<Cycles>(value).count};
  if (text.ends_with('s')) return {meshvp::parse<Time>(value).count(), Unit::kPicoseconds};
  if (text.ends_with('B')) return {meshvp::parse<Bytes>(value).count, Unit::kNone, hexadecimal};
  return {meshvp::parse<std::uint64_t>(value), Unit::kNone, hexadecimal};
}

std::string Number::text() const {
  constexpr std::array kSuffixes{"", "Hz", "ps", "B/s"};
  // Only in hexadecimal may a mask be wider than 64 bits.
  if (unit == Unit::kNone && (hexadecimal || count > std::numeric_limits<std::uint64_t>::max())) {
    return fmt::format("{:#x}", count);
  }
  return fmt::format("{}{}", count, kSuffixes[static_cast<std::size_t>(unit)]);
}

Value Operand::value(const Location& where) const {
  return written() != nullptr ? *written() : Value{text(where), where};
}

std::string Operand::text(const Location& where) const {
  if (written() == nullptr) return std::get<Number>(content_).text();
  if (!written()->is_text()) mismatch("a single value", where);
  return written()->text();
}

Number Operand::number(const Location& where) const {
  if (written() == nullptr) return std::get<Number>(content_);
  if (!written()->is_text()) mismatch("a number", where);
  return Number::parse(*written());
}

std::int64_t Operand::integer(const Location& where) const {
  const Number found = number(where);
  const auto count = static_cast<std::int64_t>(found.count);
  if (found.unit != Number::Unit::kNone || count != found.count) mismatch("a count or an index", where);
  return count;
}

const Value::List& Operand::list(const Location& where) const {
  if (!is_list()) mismatch("a list", where);
  return written()->list();
}

bool Operand::truth(const Location& where) const {
  if (is_map()) return !written()->map().empty();
  return is_list() ? !list(where).empty() : number(where).count != 0;
}

bool Operand::equals(const Operand& other, const Location& where) const {
  if (is_word() || other.is_word()) return text(where) == other.text(where);
  const Number ours = number(where);
  const Number theirs = other.number(where);
  return ours.count == theirs.count && (ours.unit == theirs.unit || ours.count == 0);
}

bool Operand::is_word() const {
  if (written() == nullptr || !written()->is_text()) return false;
  const std::string& word = written()->text();
  return !starts_with_digit(std::string_view{word}.substr(word.starts_with('-') ? 1 : 0)) && !is_boolean(word);
}

void Operand::mismatch(const char* wanted, const Location& where) const {
  std::string found = is_map() ? "a map" : "a list";
  if (!is_map() && !is_list()) found = fmt::format("'{}'", text(where));
  throw InputError{where, fmt::format("expected {}, found {}", wanted, found)};
}

}  // namespace meshvp::netlist
