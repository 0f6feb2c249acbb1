// The transcendentals in AVX2, for the arguments that raise no flag.
#include "models/et/avx2.h"
#include "models/et/transcendental.h"

// NOLINTBEGIN(portability-simd-intrinsics)
namespace meshvp::et {
namespace {

using Definition = std::uint32_t(std::uint32_t, std::uint32_t&);

[[gnu::noinline]] void by_definition(cpu::Lanes& result, const cpu::Lanes& x, unsigned mask, std::uint32_t& flags,
                                     Definition* definition) {
  for (; mask != 0; mask &= mask - 1) result[std::countr_zero(mask)] = definition(x[std::countr_zero(mask)], flags);
}

#ifdef __x86_64__
using namespace avx2;  // NOLINT(google-build-using-namespace)

template <std::uint32_t kValue>
MESHVP_AVX2 SignedWords above(Words x) {
  return SignedWords(x) > SignedWords(kEvery<kValue>);
}

MESHVP_AVX2 unsigned lane_bits(Words signs) { return _mm256_movemask_ps(Singles(signs)); }

/// The upper half of each 64-bit product.
template <bool kSigned>
MESHVP_AVX2 Words multiply_high(Words a, Words b) {
  const __m256i odd_a = _mm256_srli_epi64(__m256i(a), 32);
  const __m256i odd_b = _mm256_srli_epi64(__m256i(b), 32);
  const __m256i even = kSigned ? _mm256_mul_epi32(__m256i(a), __m256i(b)) : _mm256_mul_epu32(__m256i(a), __m256i(b));
  const __m256i odd = kSigned ? _mm256_mul_epi32(odd_a, odd_b) : _mm256_mul_epu32(odd_a, odd_b);
  return Words(_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xaa));
}

/// A vector that is also in memory. Volatile makes GCC load single lanes from there, which is quicker than extracting.
using Stored = const volatile Words;

/// The fraction is the bits `kFraction` of `source`.
template <const Datapath& kPath, std::uint32_t kFraction>
MESHVP_AVX2 Words evaluate(Stored& stored, Words source) {
  // Reading whole rows and transposing them is quicker than gathering three columns.
  const auto offset = [&stored](unsigned lane) { return (stored[lane] & kFraction) >> kPath.offset_bits << 4; };
  static_assert(sizeof(Quadratic) == 1 << 4);
  const auto* table = reinterpret_cast<const char*>(kPath.rows);
  std::array<Words, 4> rows;
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < rows.size(); ++lane) {
    rows[lane] = Words(_mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(table + offset(lane + 4)),
                                           reinterpret_cast<const __m128i*>(table + offset(lane))));
  }
  const __m256i even = _mm256_unpacklo_epi32(__m256i(rows[0]), __m256i(rows[2]));
  const __m256i odd = _mm256_unpacklo_epi32(__m256i(rows[1]), __m256i(rows[3]));
  const auto base = Words(_mm256_unpacklo_epi32(even, odd));
  const auto slope = Words(_mm256_unpackhi_epi32(even, odd));
  const auto curve = Words(_mm256_unpacklo_epi32(_mm256_unpackhi_epi32(__m256i(rows[0]), __m256i(rows[2])),
                                                 _mm256_unpackhi_epi32(__m256i(rows[1]), __m256i(rows[3]))));

  const Words x = source & kEvery<(1U << kPath.offset_bits) - 1>;
  const Words inner = (slope << kPath.slope_shift) + kEvery<1> + (curve * x >> kPath.curve_shift);
  const Words rise = multiply_high<(kPath.rows->slope < 0)>(inner, x << (32 - kPath.base_shift));
  return (base + rise) >> (kPath.result_shift - kPath.base_shift);
}

struct Attempt {
  Words values;
  unsigned unusual;  ///< The lanes that need the definition.
};

/// The lanes of `x` that lie outside `kFirst` to `kLast`, which are below 2^31.
template <std::uint32_t kFirst, std::uint32_t kLast>
MESHVP_AVX2 unsigned outside(Words x) {
  return lane_bits((x - kEvery<kFirst>) | (kEvery<kLast> - x));
}

MESHVP_AVX2 Attempt invert(Stored& argument) {
  const Words x = argument;
  return {kEvery<252U << 23> - (x & kEvery<0xff800000>)+evaluate<kReciprocalPath, 0x7fffff>(argument, x),
          outside<1U << 23, kLargestInvertible>(x & kEvery<~cpu::kSignBit>)};
}

MESHVP_AVX2 Attempt raise_two(Stored& argument) {
  const Words x = argument;
  const Words size = x & kEvery<~cpu::kSignBit>;
  const auto cut = _mm256_srlv_epi32(__m256i(x << 8 | kEvery<cpu::kSignBit>), __m256i(kEvery<134> - (size >> 23)));
  const auto fixed = Words(_mm256_sign_epi32(cut, __m256i(x)));
  Stored stored = fixed;
  const Words power =
      (Words(SignedWords(fixed) >> 24) << 23) + kEvery<126 << 23> + evaluate<kExponentialPath, 0xffffff>(stored, fixed);
  // Zeros and large negative arguments are common in a softmax, so they stay on this path.
  const SignedWords vanishes = above<std::bit_cast<std::uint32_t>(-kLeastPower)>(x ^ kEvery<cpu::kSignBit>);
  const SignedWords overflows = above<std::bit_cast<std::uint32_t>(kInfinitePower) - 1>(x);
  const Words denormal = (size - kEvery<1U << 23>)&-size;
  return {power & ~Words(vanishes), lane_bits(Words(overflows | above<kExponent>(size)) | denormal)};
}

/// Cuts (high * 2^32 + low) * 2^-56, which is zero or at least 2^-24, to a float.
MESHVP_AVX2 Words truncated(Words high, Words low) {
  // Only the leading bit matters here, and 24 bits convert without raising a flag on the host.
  const Words leading = high & (Words(high >> 24 == 0) | kEvery<~0xffU>);
  const Words exponent = Words(__builtin_convertvector(SignedWords(leading), Singles)) >> 23;
  const auto top = _mm256_sllv_epi32(__m256i(high), __m256i(kEvery<127 + 31> - exponent));
  const auto bottom = _mm256_srlv_epi32(__m256i(low), __m256i(exponent - kEvery<126>));
  return Words(_mm256_sign_epi32(__m256i(((exponent - kEvery<25>) << 23) + (Words(top | bottom) >> 8)), __m256i(high)));
}

MESHVP_AVX2 Attempt log_base_two(Stored& argument) {
  const Words x = argument;
  const Words fraction = x & kEvery<0x7fffff>;
  const SignedWords power_is_above = above<0x3fffff>(fraction);
  const SignedWords power = SignedWords(x - kEvery<0x3f400000>) >> 23;
  // Scaled so that the upper half of the correction has 24 fractional bits.
  const Words distance = (power_is_above ? kEvery<1U << 23> - fraction : fraction + fraction) << 7;
  const Words ratio = evaluate<kLogarithmPath, 0x7fffff>(argument, x);
  const Words high = multiply_high<false>(ratio, distance);
  const Words low = ratio * distance & (kEvery<~0x3fffU> | Words(power == 0));

  // The magnitude is |power| plus or minus the correction.
  const Words below_one = Words(SignedWords(x - kEvery<0x3f800000>) >> 31);
  const Words subtract = Words(power_is_above) ^ below_one;
  const Words whole = Words(_mm256_abs_epi32(__m256i(power))) << 24;
  const Words magnitude =
      truncated(whole + (high ^ subtract) - (subtract & Words(low == 0)), (low ^ subtract) - subtract);
  return {below_one << 31 | magnitude, outside<1U << 23, kExponent - 1>(x)};
}

template <Attempt kAttempt(Stored&), Definition* kDefinition>
MESHVP_AVX2 [[gnu::flatten]] void attempt(cpu::Lanes& result, const cpu::Lanes& x, unsigned mask,
                                          std::uint32_t& flags) {
  auto* destination = reinterpret_cast<__m256i*>(&result);
  auto [values, unusual] = kAttempt(reinterpret_cast<Stored&>(x));
  const unsigned done = mask & ~unusual;
  if (done != cpu::kAllLanes) [[unlikely]] {
    const Words selected = everywhere(done) << Words{31, 30, 29, 28, 27, 26, 25, 24};
    values = SignedWords(selected) < 0 ? values : Words(_mm256_load_si256(destination));
  }
  _mm256_store_si256(destination, __m256i(values));
  if (done != mask) by_definition(result, x, mask & unusual, flags, kDefinition);
}
#endif

}  // namespace

void reciprocal(cpu::Lanes& result, const cpu::Lanes& x, unsigned mask, std::uint32_t& flags) {
#ifdef __x86_64__
  if (host_has_avx2()) return attempt<invert, reciprocal_of>(result, x, mask, flags);
#endif
  by_definition(result, x, mask, flags, reciprocal_of);
}

void exponential(cpu::Lanes& result, const cpu::Lanes& x, unsigned mask, std::uint32_t& flags) {
#ifdef __x86_64__
  if (host_has_avx2()) return attempt<raise_two, exponential_of>(result, x, mask, flags);
#endif
  by_definition(result, x, mask, flags, exponential_of);
}

void logarithm(cpu::Lanes& result, const cpu::Lanes& x, unsigned mask, std::uint32_t& flags) {
#ifdef __x86_64__
  if (host_has_avx2()) return attempt<log_base_two, logarithm_of>(result, x, mask, flags);
#endif
  by_definition(result, x, mask, flags, logarithm_of);
}

}  // namespace meshvp::et
// NOLINTEND(portability-simd-intrinsics)
