#include "models/riscv/word.h"

#include <algorithm>

namespace meshvp::riscv {

const Field* find_field(std::string_view name) {
  static constexpr std::array kFields{&kRd,    &kRs1,    &kRs2,   &kFd,    &kFs1,    &kFs2,    &kFs3,  &kRm,
                                      &kImm12, &kSimm12, &kImm20, &kShamt, &kShamt6, &kBranch, &kJump, &kCsr,
                                      &kZimm,  &kMd,     &kMs1,   &kMs2,   &kLane,   &kImm10,  &kImm8, &kSel4};
  const auto* found =
      std::find_if(kFields.begin(), kFields.end(), [name](const Field* field) { return field->name == name; });
  return found != kFields.end() ? *found : nullptr;
}

std::string_view register_name(Field::Kind kind, unsigned number) {
  static constexpr std::array kInteger{"zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
                                       "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
                                       "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};
  static constexpr std::array kFloat{"ft0", "ft1", "ft2", "ft3", "ft4",  "ft5",  "ft6", "ft7", "fs0",  "fs1", "fa0",
                                     "fa1", "fa2", "fa3", "fa4", "fa5",  "fa6",  "fa7", "fs2", "fs3",  "fs4", "fs5",
                                     "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11"};
  static constexpr std::array kMask{"m0", "m1", "m2", "m3", "m4", "m5", "m6", "m7"};
  if (kind == Field::Kind::kMask) return kMask.at(number);
  return kind == Field::Kind::kFloat ? kFloat.at(number) : kInteger.at(number);
}

}  // namespace meshvp::riscv
