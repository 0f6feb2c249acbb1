// Cases, made into a bare-metal program.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tests/random/case.h"

namespace meshvp::test {

struct Segment {
  std::uint64_t address;
  std::string bytes;
};

struct Program {
  Program(const Setting& setting, std::span<const Case> cases);

  Target target;
  unsigned minions;
  Segment boot;
  Segment code;
  Segment pool;
  Segment frames;  ///< Those of all cases, in order, and then a word that is 0 until the program has reached its end.
};

}  // namespace meshvp::test
