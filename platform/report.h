#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "models/core/simulation.h"

namespace meshvp {

class Board;

/// The record of one run, in the format `meshvp-report-1`.
class Report {
 public:
  using Field = std::variant<std::uint64_t, double, std::string>;

  /// Takes the board's figures as they are now.
  Report(const Board& board, const Verdict& verdict);

  /// Adds a field, or replaces one such as `instructions`.
  void set(std::string key, Field value);
  [[nodiscard]] const Verdict& verdict() const { return verdict_; }
  [[nodiscard]] std::string json() const;

 private:
  std::vector<std::pair<std::string, Field>> fields_;
  std::vector<std::pair<std::string, std::uint64_t>> counters_;
  Verdict verdict_;
};

}  // namespace meshvp
