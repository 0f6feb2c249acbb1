// The commands that look at boards and models without running them.
#include <fmt/core.h>

#include "platform/cli/shared_options.h"
#include "platform/describe.h"

namespace meshvp::cli {
namespace {

class CheckCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.add(kBoardArgument, name_);
    declare_netlist_options(options, options_);
  }

  ExitStatus run() override {
    fmt::print("{}: ok, {}\n", name_, describe_size(board_.emplace(name_, options_)));
    return ExitStatus::kPassed;
  }

 private:
  std::string name_;
  BoardOptions options_;
  std::optional<Board> board_;
};
MESHVP_COMMAND(CheckCommand, "check", "Load and wire a board without running it",
               "meshvp check my-board.yaml\n"
               "meshvp check etsoc1 --overlay changes.yaml --set clocks.minion=650MHz");

class ListCommand final : public Command {
 public:
  void declare(Options& options) override { options.add({"WHAT", "", "'boards' or 'models'", Need::kRequired}, what_); }

  ExitStatus run() override {
    if (what_ != "boards" && what_ != "models") {
      throw InputError{fmt::format("cannot list '{}'; choose from boards, models", what_)};
    }
    fmt::print("{}", what_ == "boards" ? list_boards() : list_models());
    return ExitStatus::kPassed;
  }

 private:
  std::string what_;
};
MESHVP_COMMAND(ListCommand, "list", "Name the packaged boards, or the models",
               "meshvp list boards\n"
               "meshvp list models");

class ShowCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.add({"NAME", "", "A model, a packaged board or a board file", Need::kRequired}, name_);
    options.add({"INSTANCE", "", "One instance of the board, to show with its values"}, instance_);
    declare_netlist_options(options, options_);
  }

  ExitStatus run() override {
    fmt::print("{}", describe());
    return ExitStatus::kPassed;
  }

 private:
  std::string describe() {
    const bool for_board = instance_ || !options_.sets.empty() || !options_.overlays.empty();
    if (const auto model = for_board ? std::nullopt : describe_model(name_)) return *model;
    const Board& board = board_.emplace(name_, options_);
    return instance_ ? describe_instance(board, *instance_) : describe_board(board);
  }

  std::string name_;
  std::optional<std::string> instance_;
  BoardOptions options_;
  std::optional<Board> board_;
};
MESHVP_COMMAND(ShowCommand, "show", "Describe a model or a board",
               "meshvp show router\n"
               "meshvp show etsoc1\n"
               "meshvp show etsoc1 'shire[0]'");

}  // namespace
}  // namespace meshvp::cli
