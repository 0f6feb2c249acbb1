// Runs random programs on several simulators, and explains the first difference.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/random/groups.h"
#include "tests/random/simulators.h"

namespace meshvp::test {

struct Comparison {
  Target target;
  Simulator reference;
  std::vector<Simulator> others;
  std::uint64_t instructions = 0;  ///< At least this many are checked.
  std::uint64_t seed = 0;          ///< Of the first program. The next ones count up from it.
};

struct Finding {
  std::uint64_t instructions = 0;  ///< That gave the same results.
  std::string difference;          ///< Empty if there is none.
};

Finding compare(const Comparison& comparison, const Group& group);

}  // namespace meshvp::test
