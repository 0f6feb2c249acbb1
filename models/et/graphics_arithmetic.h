// One lane of each graphics instruction. None raises a flag. The behaviour is that of the vendor emulator
// (et-platform, sw-sysemu/fpu and insns/packed_graphics.cpp).
#pragma once

#include <cstdint>

#include "models/cpu/soft_float.h"

namespace meshvp::et {

/// An integer that stands for a value from 0 to 1, or from -1 to 1.
struct Normalised {
  int bits;
  bool is_signed;
};

std::uint32_t normalised_to_single(std::uint32_t value, Normalised format, cpu::Rounding rounding);
/// Clamps, and rounds halves away from zero. A NaN gives the largest value.
std::uint32_t single_to_normalised(std::uint32_t single, Normalised format);

/// fp10 and fp11 have no sign, five exponent bits, and five or six fraction bits. Their denormals read as zero.
std::uint32_t small_float_to_single(std::uint32_t value, int fraction_bits);
/// Truncates, to a denormal if need be. Anything with its sign bit set gives zero.
std::uint32_t single_to_small_float(std::uint32_t single, int fraction_bits);

/// From fixed point with 16 fractional bits.
std::uint32_t raster_to_single(std::uint32_t value, cpu::Rounding rounding);
/// To fixed point with 14 fractional bits.
std::uint32_t single_to_raster(std::uint32_t single, cpu::Rounding rounding);
/// One Newton step towards 1/x, where `x` has 16 fractional bits and the estimates have 14.
std::uint32_t refine_raster_reciprocal(std::uint32_t x, std::uint32_t estimate);

/// The major axis of a cube map's direction, from three comparisons of its coordinates.
std::uint32_t cube_axis(std::uint32_t selector, std::uint32_t first, std::uint32_t second);
/// The face, as a float, from the major axis and its coordinate.
std::uint32_t cube_face(std::uint32_t axis, std::uint32_t coordinate);
/// A coordinate with the sign that the face gives to s, or to t.
std::uint32_t cube_sign_s(std::uint32_t face, std::uint32_t coordinate);
std::uint32_t cube_sign_t(std::uint32_t face, std::uint32_t coordinate);

/// Fills 16 bits from the low two bytes of `sources`: each bit of `selector` takes the next bit of one or the other.
std::uint64_t mix_bits(std::uint64_t selector, std::uint64_t sources);

}  // namespace meshvp::et
