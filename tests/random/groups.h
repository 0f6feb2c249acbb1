// The groups of instructions, and how to make a random case of each.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/random/case.h"

namespace meshvp::test {

struct Group {
  std::string name;
  /// Gives a case with no frames yet.
  std::function<Case(const Setting&, Random&)> draw_case;
  unsigned minions = 1;
};

/// Between them, they hold every row of the target's instruction tables.
std::vector<Group> instruction_groups(const Target& target);
std::vector<Group> tensor_groups();

}  // namespace meshvp::test
