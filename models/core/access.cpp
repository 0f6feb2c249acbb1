#include "models/core/access.h"

#include <algorithm>

namespace meshvp {
namespace {

std::uint32_t pick_float(std::uint32_t a, std::uint32_t b, bool larger) {
  constexpr std::uint32_t kSign = 0x80000000;
  constexpr std::uint32_t kInfinity = 0x7f800000;
  constexpr std::uint32_t kQuietNan = 0x7fc00000;
  const auto is_nan = [](std::uint32_t x) { return (x & ~kSign) > kInfinity; };
  const auto signals = [&](std::uint32_t x) { return is_nan(x) && (x & ~kSign) < kQuietNan; };
  const auto rank = [](std::uint32_t x) { return (x & kSign) != 0 ? ~x : x | kSign; };
  if (signals(a) || signals(b) || (is_nan(a) && is_nan(b))) return kQuietNan;
  if (is_nan(a) || is_nan(b)) return is_nan(a) ? b : a;
  return (rank(a) > rank(b)) == larger ? a : b;
}

}  // namespace

std::uint64_t Atomic::apply(std::uint64_t old, unsigned size) const {
  // Sign extension keeps both the signed and the unsigned order of 32-bit words.
  const auto widen = [size](std::uint64_t word) -> std::int64_t {
    return size == 4 ? static_cast<std::int32_t>(word) : static_cast<std::int64_t>(word);
  };
  switch (op) {
    case Op::kSwap: return operand;
    case Op::kAdd: return old + operand;
    case Op::kAnd: return old & operand;
    case Op::kOr: return old | operand;
    case Op::kXor: return old ^ operand;
    case Op::kMin: return std::min(widen(old), widen(operand));
    case Op::kMax: return std::max(widen(old), widen(operand));
    case Op::kMinUnsigned: return std::min<std::uint64_t>(widen(old), widen(operand));
    case Op::kMaxUnsigned: return std::max<std::uint64_t>(widen(old), widen(operand));
    case Op::kCompareSwap: return widen(old) == widen(expected) ? operand : old;
    case Op::kMinFloat:
    case Op::kMaxFloat: return pick_float(old, operand, op == Op::kMaxFloat);
  }
  return old;
}

}  // namespace meshvp
