#include <algorithm>
#include <bit>

#include "models/et/graphics_arithmetic.h"
#include "models/et/packed_lowering.h"

namespace meshvp::et {
namespace {

using cpu::Flow;
using riscv::call, riscv::Unit, riscv::Word;

constexpr riscv::Features kGraphics = kGraphicsOn | riscv::kFloatOn;

constexpr Normalised kUn24{24, false};
constexpr Normalised kUn16{16, false};
constexpr Normalised kUn10{10, false};
constexpr Normalised kUn8{8, false};
constexpr Normalised kUn2{2, false};
constexpr Normalised kSn16{16, true};
constexpr Normalised kSn8{8, true};

template <auto kFunction>
void with_valid_frm(riscv::Translator& t) {
  if (t.hart().rounding_for()) {
    t.call<kFunction>();
  } else {
    t.trap<riscv::Cause::kIllegalInstruction>();
  }
}

template <auto kFunction, auto... kArguments>
Flow map_rounded(MinionHart& hart, Word word) {
  return write_lanes(
      hart, word, [&](unsigned lane) { return kFunction(hart.f[word.rs1()][lane], kArguments..., hart.rounding()); });
}

template <auto kFunction>
Flow combine(MinionHart& hart, Word word) {
  return write_lanes(hart, word,
                     [&](unsigned lane) { return kFunction(hart.f[word.rs1()][lane], hart.f[word.rs2()][lane]); });
}

Flow find_axis(MinionHart& hart, Word word) {
  return write_lanes(hart, word, [&](unsigned lane) {
    return cube_axis(hart.f[word.rd()][lane], hart.f[word.rs1()][lane], hart.f[word.rs2()][lane]);
  });
}

Flow mix(MinionHart& hart, Word word) {
  hart.set_x(word.rd(), mix_bits(hart.x[word.rs1()], hart.x[word.rs2()]));
  return Flow::kNext;
}

Flow count_covered(MinionHart& hart, Word word) {
  constexpr std::array<std::uint64_t, 4> kWindows{0x0f0f, 0x3c3c, 0xf0f0, 0xffff};
  const std::uint64_t both = hart.m[word[riscv::kMs1]] << 8 | hart.m[word[riscv::kMs2]];
  hart.set_x(word.rd(), std::popcount(both & kWindows[std::min<std::size_t>(word[riscv::kSel4], 3)]));
  return Flow::kNext;
}

constexpr auto kTable = std::to_array<riscv::Instruction>({
    {"bitmixb", {0x8000703b, 0xfe00707f}, "rd,rs1,rs2", Unit::kAlu, call<mix>, kGraphicsOn},
    {"maskpopc.rast",
     {0x5e00007b, 0xfe00707f},
     "rd,ms1,ms2,sel4",
     Unit::kFloatToInteger,
     call<count_covered>,
     kGraphics},
    {"cubeface.ps", {0x8800007b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, call<find_axis>, kGraphics},
    {"cubefaceidx.ps", {0x8800107b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, call<combine<cube_face>>, kGraphics},
    {"cubesgnsc.ps", {0x8800207b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, call<combine<cube_sign_s>>, kGraphics},
    {"cubesgntc.ps", {0x8800307b, 0xfe00707f}, "fd,fs1,fs2", Unit::kLanes, call<combine<cube_sign_t>>, kGraphics},
    {"frcp.fix.rast",
     {0x3000007b, 0xfe00007f},
     "fd,fs1,fs2",
     Unit::kFloat,
     with_valid_frm<combine<refine_raster_reciprocal>>,
     kGraphics},
    {"fcvt.rast.ps",
     {0xc020007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     with_valid_frm<map_rounded<single_to_raster>>,
     kGraphics},
    {"fcvt.ps.rast",
     {0xd020007b, 0xfff0007f},
     "fd,fs1",
     Unit::kFloat,
     with_valid_frm<map_rounded<raster_to_single>>,
     kGraphics},
    {"fcvt.ps.f10",
     {0xd080007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<small_float_to_single, 5>>,
     kGraphics},
    {"fcvt.ps.f11",
     {0xd090007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<small_float_to_single, 6>>,
     kGraphics},
    {"fcvt.f11.ps",
     {0xd880007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     with_valid_frm<map_lanes<single_to_small_float, 6>>,
     kGraphics},
    {"fcvt.f10.ps",
     {0xd8b0007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     with_valid_frm<map_lanes<single_to_small_float, 5>>,
     kGraphics},
    {"fcvt.ps.un24",
     {0xd100007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     with_valid_frm<map_rounded<normalised_to_single, kUn24>>,
     kGraphics},
    {"fcvt.un24.ps",
     {0xd900007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<single_to_normalised, kUn24>>,
     kGraphics},
    {"fcvt.ps.un16",
     {0xd110007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     with_valid_frm<map_rounded<normalised_to_single, kUn16>>,
     kGraphics},
    {"fcvt.un16.ps",
     {0xd910007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<single_to_normalised, kUn16>>,
     kGraphics},
    {"fcvt.ps.un10",
     {0xd120007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     with_valid_frm<map_rounded<normalised_to_single, kUn10>>,
     kGraphics},
    {"fcvt.un10.ps",
     {0xd920007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<single_to_normalised, kUn10>>,
     kGraphics},
    {"fcvt.ps.un8",
     {0xd130007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     with_valid_frm<map_rounded<normalised_to_single, kUn8>>,
     kGraphics},
    {"fcvt.un8.ps",
     {0xd930007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<single_to_normalised, kUn8>>,
     kGraphics},
    {"fcvt.ps.un2",
     {0xd170007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     with_valid_frm<map_rounded<normalised_to_single, kUn2>>,
     kGraphics},
    {"fcvt.un2.ps",
     {0xd970007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<single_to_normalised, kUn2>>,
     kGraphics},
    {"fcvt.ps.sn16",
     {0xd190007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<normalised_to_single, kSn16, cpu::Rounding::kNearestEven>>,
     kGraphics},
    {"fcvt.sn16.ps",
     {0xd990007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<single_to_normalised, kSn16>>,
     kGraphics},
    {"fcvt.ps.sn8",
     {0xd1b0007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<normalised_to_single, kSn8, cpu::Rounding::kNearestEven>>,
     kGraphics},
    {"fcvt.sn8.ps",
     {0xd9b0007b, 0xfff0707f},
     "fd,fs1",
     Unit::kFloat,
     on_vectors<map_lanes<single_to_normalised, kSn8>>,
     kGraphics},
});
static_assert(no_overlaps(kTable));

}  // namespace

riscv::InstructionTable graphics_instructions() { return kTable; }

}  // namespace meshvp::et
