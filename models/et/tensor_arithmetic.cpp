#include "models/et/tensor_arithmetic.h"

#include <algorithm>
#include <cstdlib>

#include "models/cpu/soft_float_parts.h"

namespace meshvp::et {
namespace {

using cpu::Rounding;
using cpu::SoftFloat;
using cpu::Unpacked;

/// An input of the fp16 adder.
struct Term : Unpacked {
  /// The exponent by which the adder aligns it. A product's is the sum of its factors', not renormalised.
  int order;
};

Term make_term(const Unpacked& number, int fraction_bits) {
  return {number, number.is_zero() ? -1000 : number.exponent + fraction_bits};
}

Unpacked half_product(SoftFloat& rules, std::uint32_t a, std::uint32_t b) {
  return exact_product(rules, unpack(rules, a, cpu::kHalf), unpack(rules, b, cpu::kHalf));
}

std::uint32_t add_with_nan_or_infinity(SoftFloat& rules, const std::array<Term, 3>& terms) {
  std::uint32_t infinities = 0;
  bool nan = false;
  for (const Term& term : terms) {
    if (term.is_infinite()) infinities = rules.add(infinities, pack(rules, term));
    nan = nan || term.is_nan();
  }
  return nan ? cpu::kCanonicalNan : infinities;
}

// The adder keeps 25 bits below the leading term's exponent, and is not exact in how it accounts for the rest.
// The sum is held in quarters of the last of those bits, and is positive when it has the leader's sign.
std::uint32_t add_three(SoftFloat& rules, const Term& c, const Term& low, const Term& high) {
  std::array terms{c, high, low};
  if (c.order < std::max(low.order, high.order))
    terms = low.order >= high.order ? std::array{low, high, c} : std::array{high, low, c};
  if (!c.is_finite() || !low.is_finite() || !high.is_finite()) return add_with_nan_or_infinity(rules, terms);

  const Term& leader = terms[0];
  const int unit = leader.order - 25;
  constexpr std::array kBorrowed{0, 4, 2};
  std::int64_t sum = 0;
  bool bits_lost = false;
  for (std::size_t slot = 0; slot < terms.size(); ++slot) {
    if (terms[slot].is_zero()) continue;
    SoftFloat cutter{Rounding::kTowardZero};
    const Unpacked cut = round_to_multiple(cutter, terms[slot], unit);
    const auto quarters = static_cast<std::int64_t>(cut.significand << (cut.exponent - unit + 2));
    const bool lost = cutter.flags != 0;
    sum += cut.negative == leader.negative ? quarters : -quarters - (lost ? kBorrowed[slot] : 0);
    bits_lost = bits_lost || lost;
  }
  if (bits_lost) {
    rules.flags |= cpu::kInexact;
    ++sum;
  }
  if (sum == 0) return c.negative && low.negative && high.negative ? cpu::kSignBit : 0;
  const auto halves = static_cast<std::uint64_t>(std::abs(sum)) / 2;
  return pack(
      rules, {.negative = leader.negative != (sum < 0), .exponent = unit, .significand = halves == 1 ? 1 : halves / 2});
}

std::uint32_t fp16_step(SoftFloat& rules, std::uint32_t a, std::uint32_t b, std::uint32_t c, bool first) {
  const Unpacked low = half_product(rules, a, b);
  const Unpacked high = half_product(rules, a >> 16, b >> 16);
  if (first) return rules.add(pack(rules, low), pack(rules, high));
  constexpr int kProductBits = 2 * cpu::kHalf.fraction_bits;
  return add_three(rules, make_term(unpack(rules, c), cpu::kSingle.fraction_bits), make_term(low, kProductBits),
                   make_term(high, kProductBits));
}

std::uint32_t byte_products(const TileProduct& product, std::uint32_t a, std::uint32_t b) {
  const auto value = [](std::uint32_t word, bool is_unsigned) {
    return is_unsigned ? word & 0xff : ((word & 0xff) ^ 0x80) - 0x80;
  };
  std::uint32_t sum = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    sum += value(a >> shift, product.a_unsigned) * value(b >> shift, product.b_unsigned);
  }
  return sum;
}

std::uint32_t step(const TileProduct& product, SoftFloat& rules, std::uint32_t a, std::uint32_t b, std::uint32_t c,
                   bool first) {
  if (!first && (a == 0 || b == 0)) return c;
  switch (product.type) {
    case TensorType::kFp32: return first ? rules.multiply(a, b) : rules.multiply_add(a, b, c);
    case TensorType::kFp16: return fp16_step(rules, a, b, c, first);
    case TensorType::kInt8: break;
  }
  return c + byte_products(product, a, b);
}

std::uint32_t quantise_word(QuantiseStep step, SoftFloat& rules, std::uint32_t word, std::uint32_t by_column,
                            std::uint32_t by_row) {
  const auto integer = static_cast<std::int32_t>(word);
  switch (step) {
    case QuantiseStep::kIntegerToFloat: return rules.from_integer(integer, true);
    case QuantiseStep::kFloatToInteger: return static_cast<std::uint32_t>(rules.to_integer(word, 32, true));
    case QuantiseStep::kRelu: return std::max(integer, 0);
    case QuantiseStep::kAddRow: return word + by_column;
    case QuantiseStep::kAddColumn: return word + by_row;
    case QuantiseStep::kMultiplyByRow: return rules.multiply(word, by_column);
    case QuantiseStep::kMultiplyByColumn: return rules.multiply(word, by_row);
    case QuantiseStep::kSaturateSigned: return std::clamp(integer, -128, 127) & 0xff;
    case QuantiseStep::kSaturateUnsigned: return std::clamp(integer, 0, 255);
    default: return word;
  }
}

void pack_bytes(TensorRow& row, unsigned columns) {
  for (unsigned first = 0; first < columns; first += 4) {
    row[first / 4] =
        (row[first] & 0xff) | (row[first + 1] & 0xff) << 8 | (row[first + 2] & 0xff) << 16 | row[first + 3] << 24;
  }
}

}  // namespace

std::uint32_t multiply_tiles_portably(const TileProduct& product, const TensorRow* a, const TensorRow* b,
                                      TensorRow* c) {
  SoftFloat rules{product.type == TensorType::kFp16 ? Rounding::kTowardZero : product.rounding, true};
  for (unsigned i = 0; i < product.rows; ++i) {
    if (product.first_pass) std::fill_n(c[i].begin(), product.columns, 0);
    if (!product.enables(i)) continue;
    for (unsigned k = 0; k < product.depth; ++k) {
      const std::uint32_t word = a[i][(product.a_offset + k) % kTileSize];
      for (unsigned j = 0; j < product.columns; ++j) {
        c[i][j] = step(product, rules, word, b[k][j], c[i][j], product.first_pass && k == 0);
      }
    }
  }
  return rules.flags;
}

std::uint32_t quantise_tile_portably(const TileTransform& transform, const TensorRow& operand, TensorRow* tile) {
  SoftFloat rules{transform.rounding, true};
  for (unsigned i = 0; i < transform.rows; ++i) {
    if (transform.step == QuantiseStep::kPackBytes) {
      pack_bytes(tile[i], transform.columns);
      continue;
    }
    for (unsigned j = 0; j < transform.columns; ++j) {
      tile[i][j] = quantise_word(transform.step, rules, tile[i][j], operand[j], operand[i]);
    }
  }
  return rules.flags;
}

std::uint32_t combine_registers_portably(Combination combination, Rounding rounding, const cpu::Lanes* from,
                                         cpu::Lanes* to, unsigned count) {
  SoftFloat rules{rounding, true};
  const auto each = [&](auto combine) {
    for (unsigned n = 0; n < count; ++n) {
      const cpu::Lanes sent = from[n];
      for (unsigned lane = 0; lane < cpu::kLaneCount; ++lane) to[n][lane] = combine(sent[lane], to[n][lane]);
    }
  };
  switch (combination) {
    case Combination::kFloatAdd: each([&](auto a, auto b) { return rules.add(a, b); }); break;
    case Combination::kFloatMaximum: each([&](auto a, auto b) { return rules.maximum(a, b); }); break;
    case Combination::kFloatMinimum: each([&](auto a, auto b) { return rules.minimum(a, b); }); break;
    case Combination::kAdd: each([](auto a, auto b) { return a + b; }); break;
    case Combination::kMaximum: each([](std::int32_t a, std::int32_t b) { return std::max(a, b); }); break;
    case Combination::kMinimum: each([](std::int32_t a, std::int32_t b) { return std::min(a, b); }); break;
    case Combination::kMove: std::copy_n(from, count, to); break;
  }
  return rules.flags;
}

}  // namespace meshvp::et
