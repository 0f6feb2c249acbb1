#pragma once

#include <filesystem>
#include <vector>

#include "platform/board.h"
#include "platform/cli/command.h"
#include "platform/report.h"

namespace meshvp::cli {

/// --set and --overlay.
void declare_netlist_options(Options& options, BoardOptions& board);

/// The options of every command that runs a board.
struct SharedOptions {
  void declare(Options& options);

  /// Call before running, with the command's own outputs: refuses any file that could not be written afterwards.
  void check_outputs(std::vector<std::filesystem::path> outputs = {}) const;
  void write_reports(const Report& report) const;

  BoardOptions board;
  std::vector<std::filesystem::path> reports;
};

/// The BOARD argument.
inline const Options::Option kBoardArgument{"BOARD", "", "A packaged board's name, or a board file", Need::kRequired};

/// Says on standard error why a run did not pass and, if it is stuck, who waits where.
void explain(const Board& board, const Verdict& verdict);

}  // namespace meshvp::cli
