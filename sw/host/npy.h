// NumPy's array files, format versions 1 to 3. The specification is the module text of numpy.lib.format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "platform/files.h"
#include "sw/host/matrix.h"

namespace meshvp::host {

/// An array as a device wants it, whatever the file's order and byte order: row-major and little endian.
struct NpyArray {
  std::string type;  ///< As a Python literal, quotes included: '<f4', or a list of fields.
  std::vector<std::uint64_t> shape;
  std::string data;
};

[[nodiscard]] bool has_npy_magic(std::string_view file);

/// Takes any type of fixed size, records included. Throws an InputError that names the file as `name`.
NpyArray decode_npy(std::string_view file, const std::string& name);
std::string encode_npy(const NpyArray& array);

/// Takes two dimensions of float32 or float64, and rounds the latter to nearest. It warns on standard error of
/// numbers that become infinity or zero.
Matrix read_matrix(const std::filesystem::path& path);
void write_matrix(const std::filesystem::path& path, const Matrix& matrix);
void write_matrix(OutputFile& file, const Matrix& matrix);

}  // namespace meshvp::host
