#include "sw/host/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>

#include "models/core/error.h"
#include "sw/host/npy_header.h"

namespace meshvp::host {
namespace {

static_assert(std::endian::native == std::endian::little, "the host library shares its numbers with the device");

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kHeaderAlignment = 64;
constexpr std::size_t kLongestHeader = kMiB;

/// Removes the first `size` bytes from `rest`.
std::string_view take(std::string_view& rest, std::uint64_t size, std::string_view part) {
  if (rest.size() < size) {
    throw InputError{fmt::format("it is cut short: its {} needs {} bytes, and {} are left", part, size, rest.size())};
  }
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

NpyHeader take_header(std::string_view& rest) {
  if (rest.starts_with("PK")) throw InputError{"it is a zip archive (.npz); save one array with numpy.save"};
  if (!has_npy_magic(rest)) throw InputError{rest.empty() ? "it is empty" : "it is not a .npy file"};
  rest.remove_prefix(kMagic.size());
  const std::string_view version = take(rest, 2, "version");
  const unsigned major = static_cast<unsigned char>(version[0]);
  const unsigned minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw InputError{fmt::format("its format version is {}.{}; 1.0, 2.0 and 3.0 are known", major, minor)};
  }
  const std::string_view length_field = take(rest, major == 1 ? 2 : 4, "header length");
  std::uint32_t length = 0;
  std::memcpy(&length, length_field.data(), length_field.size());
  if (length > kLongestHeader) throw InputError{"its header is longer than 1 MiB"};
  return parse_npy_header(std::string{take(rest, length, "header")});
}

std::string to_row_major(std::string_view data, const NpyHeader& header) {
  std::vector<std::uint64_t> strides;
  std::uint64_t stride = header.item.size;
  for (const std::uint64_t extent : header.shape) {
    strides.push_back(stride);
    stride *= extent;
  }
  std::string result;
  result.reserve(data.size());
  std::vector<std::uint64_t> index(strides.size());
  for (std::uint64_t from = 0; result.size() < data.size();) {
    result.append(data, from, header.item.size);
    for (std::size_t axis = index.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < header.shape[axis]) break;
      from -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
  return result;
}

void to_little_endian(std::string& data, const NpyItem& item) {
  if (item.big_endian.empty()) return;
  for (std::size_t at = 0; at < data.size(); at += item.size) {
    for (const BigEndianRun& run : item.big_endian) {
      char* number = data.data() + at + run.offset;
      for (std::uint64_t i = 0; i < run.count; ++i, number += run.width) std::reverse(number, number + run.width);
    }
  }
}

std::string shape_literal(const std::vector<std::uint64_t>& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

template <typename Number>
std::vector<float> floats_of(const std::string& data, const std::filesystem::path& path) {
  std::size_t infinite = 0;
  std::size_t zero = 0;
  std::vector<float> values(data.size() / sizeof(Number));
  for (std::size_t i = 0; i < values.size(); ++i) {
    Number number{};
    std::memcpy(&number, &data[i * sizeof number], sizeof number);
    values[i] = static_cast<float>(number);
    if (std::isinf(values[i]) && !std::isinf(number)) ++infinite;
    if (values[i] == 0 && number != 0) ++zero;
  }
  if (infinite + zero != 0) {
    fmt::print(stderr, "warning: {} has values beyond the range of float32: {} became infinity and {} zero\n",
               path.string(), infinite, zero);
  }
  return values;
}

}  // namespace

bool has_npy_magic(std::string_view file) { return file.starts_with(kMagic); }

NpyArray decode_npy(std::string_view file, const std::string& name) {
  try {
    const NpyHeader header = take_header(file);
    const std::string_view data = take(file, header.data_size, "data");
    NpyArray array{header.little_endian_type, header.shape,
                   header.fortran_order ? to_row_major(data, header) : std::string{data}};
    to_little_endian(array.data, header.item);
    return array;
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}: {}", name, error.what())};
  }
}

std::string encode_npy(const NpyArray& array) {
  std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", array.type, shape_literal(array.shape));
  const bool ascii = std::all_of(header.begin(), header.end(), [](unsigned char c) { return c < 0x80; });
  const bool version_1 = ascii && header.size() + kHeaderAlignment <= std::numeric_limits<std::uint16_t>::max();
  const std::size_t length_bytes = version_1 ? 2 : 4;
  header.append(kHeaderAlignment - 1 - (kMagic.size() + 2 + length_bytes + header.size()) % kHeaderAlignment, ' ');
  header += '\n';

  std::string file{kMagic};
  file += {version_1 ? '\1' : '\3', '\0'};
  for (std::size_t i = 0; i < length_bytes; ++i) file += static_cast<char>(header.size() >> 8 * i);
  return std::move(file) + header + array.data;
}

Matrix read_matrix(const std::filesystem::path& path) {
  const NpyArray array = decode_npy(read_file(path), path.string());
  const std::string_view type = std::string_view{array.type}.substr(1, array.type.size() - 2);
  if (type != "<f4" && type != "<f8") {
    throw InputError{fmt::format("{}: its type is {}, and a matrix must be float32 or float64", path.string(),
                                 array.type.starts_with('[') ? "a record" : array.type)};
  }
  if (array.shape.size() != 2) {
    throw InputError{
        fmt::format("{}: its shape is {}, and a matrix has two dimensions", path.string(), shape_literal(array.shape))};
  }
  return {array.shape[0], array.shape[1],
          type == "<f4" ? floats_of<float>(array.data, path) : floats_of<double>(array.data, path)};
}

void write_matrix(const std::filesystem::path& path, const Matrix& matrix) {
  OutputFile file{path};
  write_matrix(file, matrix);
  file.commit();
}

void write_matrix(OutputFile& file, const Matrix& matrix) {
  file.write(bytes_of(encode_npy({"'<f4'", {matrix.rows, matrix.columns}, {}})));
  file.write(std::as_bytes(std::span{matrix.values}));
}

}  // namespace meshvp::host
