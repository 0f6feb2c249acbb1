#pragma once

#include <cstddef>
#include <vector>

namespace meshvp::host {

/// A dense, row-major fp32 matrix.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<float> values;

  [[nodiscard]] float at(std::size_t row, std::size_t column) const { return values[row * columns + column]; }
};

}  // namespace meshvp::host
