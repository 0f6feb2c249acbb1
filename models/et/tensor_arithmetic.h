// The tensor unit's multiplies, quantise steps and reductions. Each leaves the host's rounding mode and flags as it
// found them.
#pragma once

#include <array>
#include <cstdint>

#include "models/cpu/micro_op.h"

namespace meshvp::et {

inline constexpr unsigned kTileSize = 16;

/// A scratchpad line, or a pair of vector registers.
using TensorRow = std::array<std::uint32_t, kTileSize>;
using Tile = std::array<TensorRow, kTileSize>;

/// What one 32-bit word of A and of B holds.
enum class TensorType : std::uint8_t { kFp32 = 0, kFp16 = 1, kInt8 = 3 };

/// C += A * B, or C = A * B in a first pass. Step k uses word `a_offset` + k of each row of A, and row k of B.
struct TileProduct {
  TensorType type = TensorType::kFp32;
  cpu::Rounding rounding = cpu::Rounding::kNearestEven;  ///< For fp32.
  bool first_pass = false;
  bool a_unsigned = false;  ///< For int8.
  bool b_unsigned = false;
  std::uint8_t rows = kTileSize;
  std::uint8_t columns = kTileSize;  ///< A multiple of 4.
  std::uint8_t depth = kTileSize;
  std::uint8_t a_offset = 0;
  std::uint16_t row_mask = 0xffff;  ///< Other rows keep their values, or become zero in a first pass.

  [[nodiscard]] bool enables(unsigned row) const { return (row_mask >> row & 1) != 0; }
};

/// Returns the flags raised.
std::uint32_t multiply_tiles(const TileProduct& product, const TensorRow* a, const TensorRow* b, TensorRow* c);
/// The definition of `multiply_tiles`, which runs on any host.
std::uint32_t multiply_tiles_portably(const TileProduct& product, const TensorRow* a, const TensorRow* b, TensorRow* c);

enum class QuantiseStep : std::uint8_t {
  kEnd,
  kIntegerToFloat,
  kFloatToInteger,
  kRelu,
  kAddRow,
  kAddColumn,
  kMultiplyByRow,
  kMultiplyByColumn,
  kSaturateSigned,
  kSaturateUnsigned,
  kPackBytes,
};

constexpr bool needs_operand(QuantiseStep step) {
  return step >= QuantiseStep::kAddRow && step <= QuantiseStep::kMultiplyByColumn;
}

/// One step on the top left corner of a tile.
struct TileTransform {
  QuantiseStep step = QuantiseStep::kEnd;
  cpu::Rounding rounding = cpu::Rounding::kNearestEven;
  std::uint8_t rows = kTileSize;
  std::uint8_t columns = kTileSize;  ///< A multiple of 4.
};

/// Returns the flags raised. `operand` is the row or column vector of the steps that need one.
std::uint32_t quantise_tile(const TileTransform& transform, const TensorRow& operand, TensorRow* tile);
/// The definition of `quantise_tile`, which runs on any host.
std::uint32_t quantise_tile_portably(const TileTransform& transform, const TensorRow& operand, TensorRow* tile);

/// What a receiver does with the registers that it is sent.
enum class Combination : std::uint8_t {
  kFloatAdd = 0,
  kFloatMaximum = 2,
  kFloatMinimum = 3,
  kAdd = 4,
  kMaximum = 6,
  kMinimum = 7,
  kMove = 8,
};

/// to = `from` combined with `to`, over `count` registers. Returns the flags raised.
std::uint32_t combine_registers(Combination combination, cpu::Rounding rounding, const cpu::Lanes* from, cpu::Lanes* to,
                                unsigned count);
/// The definition of `combine_registers`, which runs on any host.
std::uint32_t combine_registers_portably(Combination combination, cpu::Rounding rounding, const cpu::Lanes* from,
                                         cpu::Lanes* to, unsigned count);

}  // namespace meshvp::et
