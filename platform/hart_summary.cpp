#include "platform/hart_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <vector>

namespace meshvp {
namespace {

using Activity = Processor::Activity;

constexpr std::size_t kMostGroups = 24;
constexpr std::size_t kMostRuns = 8;

/// As in "0-31, 40, 64-126 in steps of 2".
std::string list_ids(std::span<const std::uint64_t> ids) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    if (runs.size() == kMostRuns) return fmt::format("{}, ...", fmt::join(runs, ", "));
    const std::uint64_t step = first + 1 < ids.size() ? ids[first + 1] - ids[first] : 1;
    while (last + 1 < ids.size() && ids[last + 1] - ids[last] == step) ++last;
    if (step != 1 && last - first < 3) last = first;
    std::string& run = runs.emplace_back(fmt::to_string(ids[first]));
    if (last != first) run += fmt::format("-{}{}", ids[last], step == 1 ? "" : fmt::format(" in steps of {}", step));
  }
  return fmt::format("{}", fmt::join(runs, ", "));
}

}  // namespace

std::string name_harts(std::span<const std::uint64_t> ids) {
  return ids.size() == 1 ? fmt::format("hart {}", ids.front())
                         : fmt::format("{} harts ({})", ids.size(), list_ids(ids));
}

std::string summarise_harts(std::span<const Processor* const> harts,
                            const std::function<std::string(std::uint64_t)>& describe) {
  constexpr std::array<std::pair<Activity, const char*>, 3> kShown{
      {{Activity::kBlocked, "blocked"}, {Activity::kRunning, "running"}, {Activity::kIdle, "asleep"}}};
  std::map<std::tuple<std::size_t, std::uint64_t, std::string>, std::vector<std::uint64_t>> groups;
  for (const Processor* hart : harts) {
    const Processor::Status status = hart->status();
    for (std::size_t rank = 0; rank < kShown.size(); ++rank) {
      if (kShown[rank].first == status.activity) groups[{rank, status.pc, status.waiting_for}].push_back(status.id);
    }
  }

  std::string text;
  std::size_t shown = 0;
  for (auto& [key, ids] : groups) {
    if (shown++ == kMostGroups) return text + fmt::format("\n  and {} more groups", groups.size() - kMostGroups);
    const auto& [rank, pc, waiting_for] = key;
    std::sort(ids.begin(), ids.end());

    text += fmt::format("\n  {} {} at {}{}{}", name_harts(ids), kShown[rank].second, describe(pc),
                        waiting_for.empty() ? "" : ", waiting for ", waiting_for);
  }
  return text;
}

}  // namespace meshvp
