// Running programs as a user would.
#pragma once

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

namespace meshvp::test {

struct Outcome {
  int status;  ///< As a shell gives it: 128 plus the number of a fatal signal.
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Runs a program, found on the PATH, with no input. It starts in `folder` if one is given.
Outcome run_program(const std::vector<std::string>& command, const std::filesystem::path& folder = {});

std::string meshvp_program();
Outcome run_meshvp(std::vector<std::string> arguments, const std::filesystem::path& folder = {});

}  // namespace meshvp::test
