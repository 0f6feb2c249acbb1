#include "sw/host/fault_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "platform/hart_summary.h"

namespace meshvp::host {
namespace {

constexpr std::size_t kMostGroups = 12;

struct Group {
  const Fault* first;
  std::vector<std::uint64_t> harts;
  bool details_differ = false;
};

std::string describe_group(const Group& group, const Board& board) {
  const Fault& fault = *group.first;
  std::string line = name_harts(group.harts);
  if (fault.pc) line += " at pc " + board.describe(*fault.pc);
  line += ": " + fault.cause;
  if (!fault.detail.empty()) line += ": " + fault.detail;
  if (group.details_differ) line += fmt::format(" on hart {}", fault.hart);
  return line;
}

}  // namespace

std::string describe_faults(std::span<const Fault> faults, const Board& board) {
  std::vector<Group> groups;
  std::size_t left_out = 0;
  for (const Fault& fault : faults) {
    const auto group = std::find_if(groups.begin(), groups.end(), [&](const Group& other) {
      return other.first->pc == fault.pc && other.first->cause == fault.cause;
    });
    if (group != groups.end()) {
      group->harts.push_back(fault.hart);
      group->details_differ |= fault.detail != group->first->detail;
    } else if (groups.size() < kMostGroups) {
      groups.push_back({&fault, {fault.hart}});
    } else {
      ++left_out;
    }
  }
  std::string text;
  for (const Group& group : groups) text += "\n  " + describe_group(group, board);
  if (left_out != 0) text += fmt::format("\n  and {} more elsewhere", left_out);
  return text;
}

}  // namespace meshvp::host
