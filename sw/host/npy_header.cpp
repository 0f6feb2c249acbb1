#include "sw/host/npy_header.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <string_view>
#include <utility>

#include "models/core/error.h"

namespace meshvp::host {
namespace {

constexpr int kDeepestRecord = 32;
constexpr std::size_t kMostDimensions = 64;
constexpr std::size_t kMostBigEndianRuns = 1 << 16;
constexpr std::uint64_t kLargestSize = std::uint64_t{1} << 56;

std::uint64_t checked_size(std::uint64_t size, std::uint64_t times = 1) {
  if (times != 0 && size > kLargestSize / times) throw InputError{"the array that its header describes is too large"};
  return size * times;
}

std::uint64_t element_count(const std::vector<std::uint64_t>& shape) {
  std::uint64_t count = 1;
  for (const std::uint64_t extent : shape) count = checked_size(extent, count);
  return count;
}

void append_fields(NpyItem& record, const NpyItem& field, std::uint64_t count) {
  const std::uint64_t size = checked_size(field.size, count);
  if (field.big_endian.size() == 1 && field.big_endian[0].width * field.big_endian[0].count == field.size) {
    record.big_endian.push_back({record.size, field.big_endian[0].width, size / field.big_endian[0].width});
  } else if (!field.big_endian.empty()) {
    for (std::uint64_t at = 0; at < size; at += field.size) {
      for (const BigEndianRun& run : field.big_endian) {
        record.big_endian.push_back({record.size + at + run.offset, run.width, run.count});
      }
      if (record.big_endian.size() > kMostBigEndianRuns) throw InputError{"its records have too many fields"};
    }
  }
  record.size = checked_size(record.size + size);
}

/// Reads a type string such as ">f4" or "<M8[ns]".
NpyItem scalar_item(std::string_view type) {
  std::string_view rest = type.substr(std::min(type.find_first_not_of("<>|="), type.size()));
  if (rest.starts_with('O')) throw InputError{"it holds pickled Python objects, not numbers"};
  const char kind = rest.empty() ? '?' : rest.front();
  rest = rest.substr(0, rest.find('['));
  NpyItem item;
  const auto has_size = [&] {
    const auto [end, error] = std::from_chars(rest.begin() + 1, rest.end(), item.size);
    return error == std::errc{} && end == rest.end();
  };
  if (std::string_view{"biufcmMSUV"}.find(kind) == std::string_view::npos || !has_size()) {
    throw InputError{fmt::format("its type '{}' is not one of NumPy's", type)};
  }
  std::uint64_t width = checked_size(item.size);
  if (kind == 'c') width /= 2;
  if (kind == 'S' || kind == 'V') width = 1;
  if (kind == 'U') {
    width = 4;
    item.size = checked_size(item.size, width);
  }
  if (type.starts_with('>') && width > 1) item.big_endian.push_back({0, width, item.size / width});
  return item;
}

class HeaderParser {
 public:
  explicit HeaderParser(std::string text) : text_{std::move(text)} {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string> keys;
    sequence('{', '}', [&] {
      const std::string key{string()};
      expect(':');
      if (!keys.insert(key).second) throw InputError{fmt::format("its header has '{}' twice", key)};
      read_entry(key, header);
    });
    for (const char* key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) throw InputError{fmt::format("its header has no '{}'", key)};
    }
    header.data_size = checked_size(element_count(header.shape), header.item.size);
    return header;
  }

 private:
  void read_entry(const std::string& key, NpyHeader& header) {
    if (key == "descr") {
      peek();
      const std::size_t start = at_;
      header.item = item(0);
      header.little_endian_type = text_.substr(start, at_ - start);
    } else if (key == "fortran_order") {
      header.fortran_order = accept("True");
      if (!header.fortran_order && !accept("False")) fail("True or False");
    } else if (key == "shape") {
      header.shape = shape();
    } else {
      throw InputError{fmt::format("its header has the unknown key '{}'", key)};
    }
  }

  /// A type string, which this rewrites as little endian, or a list of (name, type[, shape]).
  NpyItem item(int depth) {
    if (peek() != '[') {
      const std::size_t byte_order = at_ + 1;
      NpyItem scalar = scalar_item(string());
      if (text_[byte_order] == '>') text_[byte_order] = '<';
      return scalar;
    }
    if (depth == kDeepestRecord) throw InputError{"its records are nested too deeply"};
    NpyItem record;
    sequence('[', ']', [&] {
      expect('(');
      skip_field_name();
      expect(',');
      const NpyItem field = item(depth + 1);
      append_fields(record, field, accept(",") && peek() == '(' ? element_count(shape()) : 1);
      expect(')');
    });
    return record;
  }

  void skip_field_name() {
    if (peek() == '(') {
      sequence('(', ')', [&] { string(); });  // a title and a name
    } else {
      string();
    }
  }

  std::vector<std::uint64_t> shape() {
    std::vector<std::uint64_t> extents;
    sequence('(', ')', [&] {
      peek();
      const auto [end, error] = std::from_chars(&text_[at_], &text_[text_.size()], extents.emplace_back());
      if (error != std::errc{}) fail("a dimension");
      if (extents.size() > kMostDimensions) throw InputError{"it has too many dimensions"};
      at_ = static_cast<std::size_t>(end - text_.data());
      accept("L");  // Python 2 wrote long integers so
    });
    return extents;
  }

  std::string_view string() {
    const char quote = peek();
    if (quote != '\'' && quote != '"') fail("a string");
    const std::size_t start = ++at_;
    while (at_ < text_.size() && text_[at_] != quote) at_ += text_[at_] == '\\' ? 2 : 1;
    if (at_ >= text_.size()) fail("the end of a string");
    return std::string_view{text_}.substr(start, at_++ - start);
  }

  template <typename ReadElement>
  void sequence(char open, char close, const ReadElement& read_element) {
    expect(open);
    while (peek() != close) {
      read_element();
      if (!accept(",")) break;
    }
    expect(close);
  }

  char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return text_[at_];
  }

  bool accept(std::string_view word) {
    peek();
    if (text_.compare(at_, word.size(), word) != 0) return false;
    at_ += word.size();
    return true;
  }

  void expect(char mark) {
    if (!accept({&mark, 1})) fail(fmt::format("'{}'", mark));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw InputError{fmt::format("its header is malformed: expected {} at character {}", expected, at_ + 1)};
  }

  std::string text_;
  std::size_t at_ = 0;
};

}  // namespace

NpyHeader parse_npy_header(std::string text) { return HeaderParser{std::move(text)}.parse(); }

}  // namespace meshvp::host
