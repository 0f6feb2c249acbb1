// Packed arithmetic on 8 lanes of 32 bits.
//
// GCC takes an f register for one float, and loses the other lanes when it moves or spills one. These functions
// therefore keep vectors in memory. For speed, write a whole loop as one assembly statement that clobbers
// ET_VECTOR_REGISTERS, as sw/examples/ladder does.
#pragma once

#include "et/isa.h"

enum EtPackedLimit { kEtLanes = 8 };

union __attribute__((aligned(32))) EtVector {
  float f[kEtLanes];
  int32_t i[kEtLanes];
  uint32_t u[kEtLanes];
};

/// Chooses the lanes that packed instructions act on. A kernel starts with all eight.
static inline void et_set_lanes(uint8_t lanes) { __asm__ volatile("mov.m.x m0, %0, 0" : : "r"(lanes) : "memory"); }

/// Runs `instruction` with f0 = a, f1 = b and f2 = c, and gives f0. Lanes that are off keep the value of `a`.
/// The moves to x0 keep each read away from the write before it (erratum 1.29).
#define ET_PACKED(instruction, a, b, c)                                                                                \
  ({                                                                                                                   \
    union EtVector result_;                                                                                            \
    __asm__ volatile(                                                                                                  \
        "flq2 f0, %1\n flq2 f1, %2\n flq2 f2, %3\n"                                                                    \
        "fmv.x.w x0, f0\n fmv.x.w x0, f1\n fmv.x.w x0, f2\n nop\n" instruction "\n fmv.x.w x0, f0\n nop\n fsq2 f0, %0" \
        : "=m"(result_)                                                                                                \
        : "m"(a), "m"(b), "m"(c)                                                                                       \
        : "f0", "f1", "f2");                                                                                           \
    result_;                                                                                                           \
  })

#define ET_DEFINE_UNARY(name, mnemonic) \
  static inline union EtVector et_##name(union EtVector a) { return ET_PACKED(mnemonic " f0, f0", a, a, a); }

#define ET_DEFINE_BINARY(name, mnemonic)                                       \
  static inline union EtVector et_##name(union EtVector a, union EtVector b) { \
    return ET_PACKED(mnemonic " f0, f0, f1", a, b, b);                         \
  }

ET_DEFINE_BINARY(add_ps, "fadd.ps")
ET_DEFINE_BINARY(sub_ps, "fsub.ps")
ET_DEFINE_BINARY(mul_ps, "fmul.ps")
ET_DEFINE_BINARY(min_ps, "fmin.ps")
ET_DEFINE_BINARY(max_ps, "fmax.ps")
ET_DEFINE_BINARY(add_pi, "fadd.pi")
ET_DEFINE_BINARY(sub_pi, "fsub.pi")
ET_DEFINE_BINARY(mul_pi, "fmul.pi")
ET_DEFINE_BINARY(min_pi, "fmin.pi")
ET_DEFINE_BINARY(max_pi, "fmax.pi")
ET_DEFINE_UNARY(reciprocal_ps, "frcp.ps")
ET_DEFINE_UNARY(exp2_ps, "fexp.ps")
ET_DEFINE_UNARY(log2_ps, "flog.ps")
ET_DEFINE_UNARY(int_to_float, "fcvt.ps.pw")
ET_DEFINE_UNARY(float_to_int, "fcvt.pw.ps")

/// a * b + c, rounded once.
static inline union EtVector et_fmadd_ps(union EtVector a, union EtVector b, union EtVector c) {
  return ET_PACKED("fmadd.ps f0, f0, f1, f2", a, b, c);
}
