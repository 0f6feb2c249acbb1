#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace meshvp {

/// Where a piece of the user's input came from. Line 0 means the whole file, or an option.
struct Location {
  std::shared_ptr<const std::string> file;
  int line = 0;
};

/// A fault in what the user gave us. The message is complete, and the exit status is 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  InputError(const Location& where, std::string_view cause);
};

/// Returns "; did you mean 'x'?" for the candidate nearest to `word`, or nothing if none is near.
std::string suggest(std::string_view word, std::span<const std::string> candidates);

}  // namespace meshvp
