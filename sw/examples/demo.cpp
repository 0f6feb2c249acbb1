#include "sw/examples/demo.h"

#include <algorithm>
#include <utility>

namespace meshvp::examples {
namespace {

std::vector<DemoType>& enrolled() {
  static std::vector<DemoType> types;
  return types;
}

}  // namespace

bool enrol_demo(DemoType type) {
  std::vector<DemoType>& types = enrolled();
  const auto later =
      std::find_if(types.begin(), types.end(), [&](const DemoType& other) { return other.name > type.name; });
  types.insert(later, std::move(type));
  return true;
}

const std::vector<DemoType>& demos() { return enrolled(); }

}  // namespace meshvp::examples
