#include "models/et/packed_arithmetic.h"

#include "models/cpu/soft_float_parts.h"
#include "models/et/lanes.h"

namespace meshvp::et {
namespace {

using cpu::kHalf;
using cpu::kSingle;
using cpu::Rounding;

constexpr int kExtraBits = kSingle.fraction_bits - kHalf.fraction_bits;
constexpr std::int32_t kBiasDifference = (kSingle.bias() - kHalf.bias()) << kSingle.fraction_bits;
constexpr std::int32_t kHalfInfinity = kHalf.infinity();
constexpr std::int32_t kSingleInfinity = kSingle.infinity();
constexpr std::int32_t kOne = 0x3f800000;

/// Eight operands as the chip reads them: denormals flushed, with the flags that reading raises.
struct FloatLanes {
  explicit FloatLanes(Words bits, cpu::FloatFormat format = cpu::kSingle) : sign{bits & format.sign_bit()} {
    const SignedWords raw = as_signed(bits & (format.sign_bit() - 1));
    const SignedWords tiny = raw < static_cast<std::int32_t>(format.smallest_normal());
    magnitude = raw & ~tiny;
    nan = raw > static_cast<std::int32_t>(format.infinity());
    flags = when(raw != magnitude, cpu::kDenormalInput) |
            when(nan & (raw < static_cast<std::int32_t>(format.canonical_nan())), cpu::kInvalid);
  }

  Words sign;
  SignedWords magnitude;
  SignedWords nan;
  Words flags;
};

struct LaneResults {
  Words values;
  Words flags;
};

template <auto kOperation>
std::uint32_t apply_to_lanes(std::uint32_t* result, const std::uint32_t* source, unsigned mask,
                             cpu::Rounding rounding) {
  const LaneResults results = kOperation(load_words(source), rounding);
  const SignedWords active = lanes_of(mask);
  store_words(result, active ? results.values : load_words(result));
  return fold(when(active, results.flags), [](Words a, Words b) { return a | b; });
}

/// Rounds magnitudes to multiples of `unit`, a power of two.
SignedWords rounded(SignedWords magnitude, SignedWords unit, Words sign, Rounding rounding) {
  const SignedWords below = unit - 1;
  SignedWords increment{};
  switch (rounding) {
    case Rounding::kNearestEven: increment = (below - ((magnitude & unit) != 0)) >> 1 & below; break;
    case Rounding::kNearestAway: increment = unit >> 1; break;
    case Rounding::kDown: increment = below & (sign != 0); break;
    case Rounding::kUp: increment = below & (sign == 0); break;
    case Rounding::kTowardZero: break;
  }
  return as_signed(as_words(magnitude) + as_words(increment)) & ~below;
}

LaneResults widen(Words bits, Rounding /*exact*/) {
  const FloatLanes x{bits, kHalf};
  const SignedWords finite = ((x.magnitude << kExtraBits) + kBiasDifference) & (x.magnitude != 0);
  const Words number = x.sign << 16 | as_words(x.magnitude == kHalfInfinity ? kSingleInfinity : finite);
  return {x.nan ? cpu::kCanonicalNan : number, x.flags};
}

LaneResults narrow(Words bits, Rounding rounding) {
  const FloatLanes x{bits};
  const SignedWords unit = SignedWords{} + (1 << kExtraBits);
  const SignedWords finite = x.magnitude < kSingleInfinity;
  const SignedWords exact = x.magnitude & finite;
  const SignedWords nearby = rounded(exact, unit, x.sign, rounding);
  const SignedWords half = (nearby - kBiasDifference) >> kExtraBits;
  const SignedWords tiny = half < static_cast<std::int32_t>(kHalf.smallest_normal());
  const SignedWords huge = half >= kHalfInfinity;
  // An overflow gives infinity in the modes that round this sign up, and the largest number in the others.
  const SignedWords largest = kHalfInfinity + (rounded(unit - 1, unit, x.sign, rounding) == 0);
  const Words number = x.sign >> 16 | as_words(finite ? (huge ? largest : half & ~tiny) : kHalfInfinity);
  return {x.nan ? kHalf.canonical_nan() : number, x.flags | when(nearby != exact, cpu::kInexact) |
                                                      when(huge, cpu::kOverflow | cpu::kInexact) |
                                                      when(tiny & (exact != 0), cpu::kUnderflow | cpu::kInexact)};
}

LaneResults integral(Words bits, Rounding rounding) {
  const FloatLanes x{bits};
  const SignedWords unit = 1 << clamped(150 - (x.magnitude >> 23), 0, 23);
  // Below one, only the relation to a half matters: it is coded in quarters.
  constexpr std::int32_t kOneHalf = 0x3f000000;
  const SignedWords quarters = -((x.magnitude > 0) + (x.magnitude >= kOneHalf) + (x.magnitude > kOneHalf));
  const SignedWords small = x.magnitude < kOne;
  const SignedWords nearby = rounded(small ? quarters : x.magnitude, small ? 4 : unit, x.sign, rounding);
  const SignedWords whole = small ? (nearby != 0) & kOne : nearby;
  return {x.nan ? cpu::kCanonicalNan : x.sign | as_words(whole), x.flags | when(whole != x.magnitude, cpu::kInexact)};
}

LaneResults fraction(Words bits, Rounding /*exact*/) {
  const FloatLanes x{bits};
  const Words finite = when(x.magnitude < kSingleInfinity, as_words(x.magnitude));
  // The difference is exact, so the host's rounding mode decides only the sign of a zero.
  const Words rest = as_words(as_singles(finite) - as_singles(integral(finite, Rounding::kTowardZero).values));
  return {x.nan ? cpu::kCanonicalNan : x.sign | (rest & ~cpu::kSignBit), x.flags};
}

}  // namespace

std::uint32_t half_to_single(std::uint32_t* result, const std::uint32_t* source, unsigned mask, Rounding rounding) {
  return vectorised<apply_to_lanes<widen>>(result, source, mask, rounding);
}

std::uint32_t single_to_half(std::uint32_t* result, const std::uint32_t* source, unsigned mask, Rounding rounding) {
  return vectorised<apply_to_lanes<narrow>>(result, source, mask, rounding);
}

std::uint32_t round_to_integral(std::uint32_t* result, const std::uint32_t* source, unsigned mask, Rounding rounding) {
  return vectorised<apply_to_lanes<integral>>(result, source, mask, rounding);
}

std::uint32_t fractional_part(std::uint32_t* result, const std::uint32_t* source, unsigned mask, Rounding rounding) {
  return vectorised<apply_to_lanes<fraction>>(result, source, mask, rounding);
}

}  // namespace meshvp::et
