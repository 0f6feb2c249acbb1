// Eight-lane arithmetic that is written once, in the compiler's vector types, and becomes AVX2 where the host has it.
// Vectors may be passed by value only between functions that are compiled for the same instruction set.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace meshvp::et {

inline constexpr unsigned kLanes = 8;

using Words = std::uint32_t __attribute__((vector_size(32)));
/// Also the type of a comparison: all ones in the lanes where it holds.
using SignedWords = std::int32_t __attribute__((vector_size(32)));
using Singles = float __attribute__((vector_size(32)));

#ifdef __x86_64__
#define MESHVP_AVX2 [[gnu::target("avx2,fma")]]

inline bool host_has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

template <auto kFunction, typename... Arguments>
MESHVP_AVX2 [[gnu::flatten]] auto inlined_for_avx2(Arguments... arguments) {
  return kFunction(arguments...);
}
#endif

/// Calls a function, which takes and returns no vectors, in the best form for this host.
template <auto kFunction, typename... Arguments>
auto vectorised(Arguments... arguments) {
#ifdef __x86_64__
  if (host_has_avx2()) return inlined_for_avx2<kFunction>(arguments...);
#endif
  return kFunction(arguments...);
}

inline Words load_words(const void* from) {
  Words words;
  std::memcpy(&words, from, sizeof words);
  return words;
}
inline void store_words(void* to, Words words) { std::memcpy(to, &words, sizeof words); }

inline SignedWords as_signed(Words words) { return __builtin_bit_cast(SignedWords, words); }
inline Words as_words(SignedWords words) { return __builtin_bit_cast(Words, words); }
inline Words as_words(Singles singles) { return __builtin_bit_cast(Words, singles); }
inline Singles as_singles(Words words) { return __builtin_bit_cast(Singles, words); }

/// `words` where the condition holds, and zero elsewhere.
inline Words when(SignedWords condition, Words words) { return as_words(condition) & words; }
inline Words when(SignedWords condition, std::uint32_t word) { return as_words(condition) & word; }

inline SignedWords lanes_of(unsigned mask) { return (Words{1, 2, 4, 8, 16, 32, 64, 128} & mask) != 0; }

/// Combines all the lanes into one value.
template <typename Vector, typename Combine>
auto fold(Vector lanes, Combine combine) {
  lanes = combine(lanes, __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3));
  lanes = combine(lanes, __builtin_shufflevector(lanes, lanes, 2, 3, 0, 1, 6, 7, 4, 5));
  lanes = combine(lanes, __builtin_shufflevector(lanes, lanes, 1, 0, 3, 2, 5, 4, 7, 6));
  return lanes[0];
}

inline SignedWords clamped(SignedWords value, std::int32_t low, std::int32_t high) {
  value = value < low ? low : value;
  return value > high ? high : value;
}

}  // namespace meshvp::et
