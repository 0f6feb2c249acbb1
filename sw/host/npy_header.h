// The Python dictionary that opens a .npy file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace meshvp::host {

/// `count` big-endian numbers of `width` bytes each, in a row.
struct BigEndianRun {
  std::uint64_t offset;
  std::uint64_t width;
  std::uint64_t count;
};

struct NpyItem {
  std::uint64_t size = 0;
  std::vector<BigEndianRun> big_endian;
};

struct NpyHeader {
  std::string little_endian_type;
  NpyItem item;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
  std::uint64_t data_size = 0;
};

/// Throws an InputError with the cause alone.
NpyHeader parse_npy_header(std::string text);

}  // namespace meshvp::host
