#include "platform/cli/shared_options.h"

#include <fmt/core.h>

#include <cstdio>

#include "platform/files.h"

namespace meshvp::cli {
namespace {

constexpr Cycles kLongestQuantum{1'000'000'000};

Backend parse_backend(const Value& value) {
  if (value.text() == "jit") return Backend::kJit;
  if (value.text() == "interpreter") return Backend::kInterpreter;
  value.fail(fmt::format("'{}' is neither 'jit' nor 'interpreter'", value.text()));
}

Cycles parse_cycles(const Value& value, Cycles most) {
  const auto cycles = parse<Cycles>(value);
  if (cycles == Cycles{0}) value.fail("it must be at least 1 cycle");
  if (cycles > most) value.fail(fmt::format("it must be at most {} cycles", most.count));
  return cycles;
}

std::filesystem::path parse_report(const Value& value) {
  std::filesystem::path file = value.text();
  if (file.extension() == ".html") value.fail("this version writes reports as JSON only; name a .json file");
  return file;
}

}  // namespace

void declare_netlist_options(Options& options, BoardOptions& board) {
  options.add({"--set", "PATH=VALUE", "Change parameters.NAME, clocks.NAME or INSTANCE.PARAMETER"}, board.sets);
  options.handle({.name = "--overlay", .placeholder = "FILE", .help = "Lay a file over the board", .repeats = true},
                 [&board](const Value& value) { board.overlays.emplace_back(value.text()); });
}

void SharedOptions::declare(Options& options) {
  SimulationOptions& simulation = board.simulation;
  declare_netlist_options(options, board);
  options.handle({"--mode", "fast", "One cycle an instruction, and one copy of memory"},
                 [&simulation](const Value& value) { simulation.mode = parse_mode(value); });
  options.handle({.name = "--report", .placeholder = "FILE.json", .help = "Write a report", .repeats = true},
                 [this](const Value& value) { reports.push_back(parse_report(value)); });
  options.handle({"--max-cycles", "N", "Stop with status 4 after N cycles of the core clock"},
                 [this](const Value& value) { board.max_cycles = parse_cycles(value, {~std::uint64_t{0}}); });
  options.handle(
      {"--quantum", "CYCLES", fmt::format("How far a hart may run ahead (default {})", simulation.quantum.count)},
      [&simulation](const Value& value) { simulation.quantum = parse_cycles(value, kLongestQuantum); });
  options.handle({"--backend", "jit|interpreter", "How guest code runs (default jit)"},
                 [&simulation](const Value& value) { simulation.backend = parse_backend(value); });
  options.flag("--no-dmi", "Send every access through the buses and the mesh",
               [&simulation] { simulation.dmi = false; });
}

void SharedOptions::check_outputs(std::vector<std::filesystem::path> outputs) const {
  outputs.insert(outputs.end(), reports.begin(), reports.end());
  meshvp::check_outputs(outputs);
}

void SharedOptions::write_reports(const Report& report) const {
  for (const std::filesystem::path& file : reports) write_file(file, bytes_of(report.json()));
}

void explain(const Board& board, const Verdict& verdict) {
  if (verdict.status == ExitStatus::kPassed) return;
  std::fflush(stdout);
  fmt::print(stderr, "meshvp: {}\n{}", verdict.message,
             verdict.status == ExitStatus::kStuck ? board.describe_harts() : "");
}

}  // namespace meshvp::cli
