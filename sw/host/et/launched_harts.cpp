#include "sw/host/et/launched_harts.h"

#include <algorithm>
#include <utility>

#include "firmware/abi/address_map.h"

namespace meshvp::host {

LaunchedHarts::LaunchedHarts(const Simulation& simulation) {
  for (const Processor* hart : simulation.processors()) {
    by_shire_.emplace_back(hart->status().id / ET_HARTS_PER_SHIRE, hart);
  }
}

void LaunchedHarts::begin(const BitMask& shires) {
  launched_.clear();
  for (const auto& [shire, hart] : by_shire_) {
    if (shires.test(shire)) launched_.push_back(hart);
  }
  instructions_before_ = total_instructions();
  instructions_at_rest_.reset();
}

bool LaunchedHarts::stalled() {
  const bool running = std::any_of(launched_.begin(), launched_.end(), [](const Processor* hart) {
    return hart->status().activity == Processor::Activity::kRunning;
  });
  const auto at_rest = running ? std::nullopt : std::optional{total_instructions()};
  return std::exchange(instructions_at_rest_, at_rest) == at_rest && !running;
}

std::uint64_t LaunchedHarts::total_instructions() const {
  std::uint64_t total = 0;
  for (const Processor* hart : launched_) total += hart->instructions();
  return total;
}

}  // namespace meshvp::host
