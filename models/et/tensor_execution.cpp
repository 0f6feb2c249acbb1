#include "models/et/tensor_execution.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "models/et/lanes.h"

namespace meshvp::et {
namespace {

using cpu::Flow;

constexpr unsigned kRegisters = std::tuple_size_v<VectorRegisters>;
constexpr auto kBulk = Origin::Scope::kBulk;

template <typename T>
Flow read_into(cpu::Core& memory, std::uint64_t address, T& data) {
  const std::byte* host = memory.direct(address, sizeof data, false);
  if (host == nullptr) return memory.read(address, std::as_writable_bytes(std::span{&data, 1}), kBulk);
  std::memcpy(&data, host, sizeof data);
  return Flow::kNext;
}

template <std::size_t kBytes>
Flow write_from(cpu::Core& memory, std::uint64_t address, const void* data) {
  std::byte* host = memory.direct(address, kBytes, true);
  if (host == nullptr) return memory.write(address, {static_cast<const std::byte*>(data), kBytes}, kBulk);
  std::memcpy(host, data, kBytes);
  return Flow::kNext;
}

/// Calls `action(i)`, until one fails, for each i below `count` that `mask` enables.
template <typename Action>
Flow each_row(unsigned count, unsigned mask, Action action) {
  for (unsigned rest = mask & ((1U << count) - 1); rest != 0; rest &= rest - 1) {
    const Flow flow = action(static_cast<unsigned>(std::countr_zero(rest)));
    if (flow != Flow::kNext) return flow;
  }
  return Flow::kNext;
}

/// Fills a line from as many source rows as a word has elements: word c gets element c of each.
template <typename Element>
Flow interleave(const TensorLoad& load, cpu::Core& memory, unsigned index, TensorRow& line) {
  constexpr unsigned kRows = sizeof(std::uint32_t) / sizeof(Element);
  if constexpr (kRows == 1) return read_into(memory, load.source.row(index), line);
  std::array<std::array<Element, kTileSize>, kRows> rows;
#pragma GCC unroll 4
  for (unsigned row = 0; row < kRows; ++row) {
    const Flow flow = read_into(memory, load.source.row(kRows * index + row) + load.offset, rows[row]);
    if (flow != Flow::kNext) return flow;
  }
  std::array<Element, kRows * kTileSize> merged;
  for (unsigned c = 0; c < kTileSize; ++c) {
#pragma GCC unroll 4
    for (unsigned row = 0; row < kRows; ++row) merged[c * kRows + row] = rows[row][c];
  }
  line = std::bit_cast<TensorRow>(merged);
  return Flow::kNext;
}

TensorRow& destination(const TensorLoad& load, TensorBuffers& buffers, unsigned index) {
  if (load.engine == TensorLoad::kTenB) return buffers.tenb[index];
  return buffers.scratchpad[(load.first_line + index) % kScratchpadLines];
}

template <typename Element>
Flow load_interleaved(const TensorLoad* load, cpu::Core* memory, TensorBuffers* buffers) {
  return each_row(load->lines, load->line_mask,
                  [&](unsigned i) { return interleave<Element>(*load, *memory, i, destination(*load, *buffers, i)); });
}

/// Transposing small elements is interleaving them and then transposing words.
template <typename Element>
Flow load_transposed(const TensorLoad* load, cpu::Core* memory, TensorBuffers* buffers) {
  Tile words{};
  const Flow flow =
      each_row(kTileSize, ~0U, [&](unsigned j) { return interleave<Element>(*load, *memory, j, words[j]); });
  if (flow != Flow::kNext) return flow;
  return each_row(load->lines, load->line_mask, [&](unsigned i) {
    TensorRow& line = destination(*load, *buffers, i);
#pragma GCC unroll 16
    for (unsigned j = 0; j < kTileSize; ++j) line[j] = words[j][i];
    return Flow::kNext;
  });
}

void copy_lines(TensorRow* lines, const std::byte* host, std::uint64_t stride, unsigned count) {
  for (unsigned i = 0; i < count; ++i) {
    store_words(lines[i].data(), load_words(host + i * stride));
    store_words(&lines[i][kLanes], load_words(host + i * stride + sizeof(Words)));
  }
}

/// The usual load: neither masked nor wrapping, and from one piece of host memory.
bool load_directly(const TensorLoad& load, const cpu::Core& memory, TensorBuffers& buffers) {
  if (load.line_mask != 0xffff || load.first_line + load.lines > kScratchpadLines) return false;
  const std::byte* host =
      memory.direct(load.source.row(0), (load.lines - 1) * load.source.stride + sizeof(TensorRow), false);
  if (host != nullptr) vectorised<copy_lines>(&destination(load, buffers, 0), host, load.source.stride, load.lines);
  return host != nullptr;
}

/// Consecutive lines of the scratchpad. They are copied to `spare` if they wrap around its end.
const TensorRow* lines_from(const TensorBuffers& buffers, unsigned first, unsigned count, Tile& spare) {
  if (first + count <= kScratchpadLines) return &buffers.scratchpad[first];
  for (unsigned i = 0; i < count; ++i) spare[i] = buffers.scratchpad[(first + i) % kScratchpadLines];
  return spare.data();
}

/// Row i is the registers 2i and 2i + 1.
TensorRow* as_rows(cpu::Lanes* registers) { return reinterpret_cast<TensorRow*>(registers); }

}  // namespace

Flow execute(const TensorLoad& load, cpu::Core& memory, TensorBuffers& buffers) {
  switch (load.kind) {
    case TensorLoad::Kind::kPlain: break;
    case TensorLoad::Kind::kInterleave8: return vectorised<load_interleaved<std::uint8_t>>(&load, &memory, &buffers);
    case TensorLoad::Kind::kInterleave16: return vectorised<load_interleaved<std::uint16_t>>(&load, &memory, &buffers);
    case TensorLoad::Kind::kTranspose8: return vectorised<load_transposed<std::uint8_t>>(&load, &memory, &buffers);
    case TensorLoad::Kind::kTranspose16: return vectorised<load_transposed<std::uint16_t>>(&load, &memory, &buffers);
    case TensorLoad::Kind::kTranspose32: return vectorised<load_transposed<std::uint32_t>>(&load, &memory, &buffers);
  }
  return load_directly(load, memory, buffers) ? Flow::kNext
                                              : vectorised<load_interleaved<std::uint32_t>>(&load, &memory, &buffers);
}

Flow execute(const TensorLoadL2& load, cpu::Core& memory, std::uint64_t shire) {
  const std::uint64_t scratchpad = 0x8000'0000 + (shire << 23);
  return each_row(load.lines, load.line_mask, [&](unsigned i) {
    TensorRow line;
    const Flow flow = read_into(memory, load.source.row(i), line);
    if (flow != Flow::kNext) return flow;
    // The destination is physical even when the source is not.
    const std::uint64_t address = scratchpad + (load.first_line + i) * sizeof line;
    if (memory.context().address_space == 0) return write_from<sizeof line>(memory, address, &line);
    return memory.write_physical(address, std::as_bytes(std::span{line}), kBulk);
  });
}

Flow execute(const TensorStore& store, cpu::Core& memory, const TensorBuffers& buffers,
             const VectorRegisters& registers) {
  return each_row(store.rows, ~0U, [&](unsigned row) {
    const std::uint64_t address = store.destination.row(row) & -std::uint64_t{store.row_bytes};
    const auto source = [&](unsigned index) { return registers[(store.first + index * store.step) % kRegisters]; };
    if (store.from_scratchpad) {
      return write_from<sizeof(TensorRow)>(memory, address,
                                           &buffers.scratchpad[(store.first + row * store.step) % kScratchpadLines]);
    }
    if (store.row_bytes == 16) return write_from<16>(memory, address, source(row).data());
    if (store.row_bytes == 32) return write_from<32>(memory, address, source(row).data());
    return write_from<64>(memory, address, std::array{source(2 * row), source(2 * row + 1)}.data());
  });
}

std::uint32_t execute(const TensorMultiply& multiply, TensorBuffers& buffers, VectorRegisters& registers) {
  TileProduct product = multiply.product;
  Tile spare_a;
  Tile spare_b;
  const TensorRow* a = lines_from(buffers, multiply.a_line, product.rows, spare_a);
  const TensorRow* b =
      multiply.b_in_tenb ? buffers.tenb.data() : lines_from(buffers, multiply.b_line, product.depth, spare_b);
  TensorRow* result = as_rows(registers.data());
  if (product.type != TensorType::kInt8) return multiply_tiles(product, a, b, result);
  if (!multiply.to_registers) return multiply_tiles(product, a, b, buffers.tenc.data());

  // The last step reads TenC but writes the registers, so TenC is left one step short.
  const unsigned last = product.depth - 1;
  if (last != 0) {
    product.depth = last;
    multiply_tiles(product, a, b, buffers.tenc.data());
    product.first_pass = false;
  }
  for (unsigned row = 0; row < product.rows; ++row)
    std::copy_n(buffers.tenc[row].begin(), product.columns, result[row].begin());
  product.depth = 1;
  product.a_offset = (product.a_offset + last) % kTileSize;
  return multiply_tiles(product, a, b + last, result);
}

std::uint32_t execute(const TensorQuantise& quantise, const TensorBuffers& buffers, VectorRegisters& registers) {
  // A tile that wraps around the last register is turned to start at the first, and turned back afterwards.
  const unsigned first = quantise.first_register;
  const unsigned turn = first + 2 * quantise.shape.rows > kRegisters ? first : 0;
  std::rotate(registers.begin(), registers.begin() + turn, registers.end());
  TileTransform transform = quantise.shape;
  unsigned line = quantise.first_line;
  std::uint32_t flags = 0;
  for (const QuantiseStep step : quantise.steps) {
    if (step == QuantiseStep::kEnd) break;
    transform.step = step;
    flags |= quantise_tile(transform, buffers.scratchpad[line % kScratchpadLines], as_rows(&registers[first - turn]));
    if (needs_operand(step)) ++line;
  }
  std::rotate(registers.begin(), registers.end() - turn, registers.end());
  return flags;
}

std::uint32_t execute(const TensorTransfer& send, const VectorRegisters& sender, const TensorTransfer& receive,
                      VectorRegisters& receiver) {
  std::uint32_t flags = 0;
  for (unsigned done = 0; done < receive.count;) {
    const unsigned from = (send.first_register + done) % kRegisters;
    const unsigned to = (receive.first_register + done) % kRegisters;
    const unsigned run = std::min(receive.count - done, kRegisters - std::max(from, to));
    flags |= combine_registers(receive.function, receive.rounding, &sender[from], &receiver[to], run);
    done += run;
  }
  return flags;
}

}  // namespace meshvp::et
