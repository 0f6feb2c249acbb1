#include "platform/cli/device_command.h"

#include <fmt/core.h>

#include <cstdio>

namespace meshvp::cli {

void DeviceCommand::declare_device_options(Options& options) {
  options.handle({"--firmware", "DIR", "The vendor's esperanto-fw tree, in place of our firmware"},
                 [this](const Value& value) {
                   if (value.text().empty()) value.fail("expected a directory");
                   firmware_ = value.text();
                 });
  options.handle({"--shires", "MASK", "The shires to launch on (default: every compute shire)"},
                 [this](const Value& value) {
                   if (launch_.shires.emplace(parse<BitMask>(value)).empty()) value.fail("the shire mask is empty");
                 });
  options.add({"--abort-after", "CYCLES", "Abort a kernel that runs for longer"}, launch_.abort_after);
  options.flag("--time-boot", "Boot in the chosen mode and not in fast mode, which is so far the only one", [] {});
  shared_.declare(options);
}

host::Result DeviceCommand::boot_and_run(const std::string& board, const Job& job) {
  board_.emplace(board, shared_.board);
  host::Result result;
  try {
    result = job(device_.emplace(*board_, firmware_), launch_);
  } catch (const host::DeviceError& error) {
    result.verdict = error.verdict();
  }
  board_->stop();
  if (result.verdict.status == ExitStatus::kBadInput) throw InputError{result.verdict.message};
  return result;
}

ExitStatus DeviceCommand::conclude(const host::Result& result, std::list<OutputFile> outputs) const {
  Report report{*board_, result.verdict};
  if (result.launch_status) report.set("launch_status", std::uint64_t{*result.launch_status});
  if (result.launch_status || result.instructions != 0) report.set("instructions", result.instructions);

  if (result.launch_status) {
    fmt::print("{}: launch status {}, {} instructions\n", result.ok() ? "passed" : "failed", *result.launch_status,
               result.instructions);
  }
  std::fflush(stdout);
  if (!result.ok()) fmt::print(stderr, "meshvp: {}\n", result.verdict.message);
  shared_.write_reports(report);
  for (OutputFile& file : outputs) file.commit();
  return result.verdict.status;
}

}  // namespace meshvp::cli
