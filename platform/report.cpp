#include "platform/report.h"

#include <nlohmann/json.hpp>

#include "platform/board.h"

namespace meshvp {

Report::Report(const Board& board, const Verdict& verdict)
    : fields_{{"board", board.summary().file.string()},
              {"mode", "fast"},
              {"instructions", board.simulation().instructions()},
              {"host_seconds", board.host_time().count()}},
      counters_{board.counters()},
      verdict_{verdict} {}

void Report::set(std::string key, Field value) { fields_.emplace_back(std::move(key), std::move(value)); }

std::string Report::json() const {
  nlohmann::json report{{"format", "meshvp-report-1"},
                        {"status", static_cast<int>(verdict_.status)},
                        {"message", verdict_.message},
                        {"counters", nlohmann::json::object()},
                        {"hazards", nlohmann::json::array()}};
  for (const auto& field : fields_) {
    std::visit([&](const auto& value) { report[field.first] = value; }, field.second);
  }
  for (const auto& [path, count] : counters_) report["counters"][path] = count;
  if (verdict_.deadlock) {
    report["hazards"].push_back({{"kind", "deadlock"}, {"message", verdict_.message}});
  }
  // File names and a guest's text need not be UTF-8.
  return report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace meshvp
