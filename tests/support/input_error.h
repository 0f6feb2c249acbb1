#pragma once

#include <string>

#include "models/core/error.h"

namespace meshvp::test {

/// The message of the InputError that `action` throws, or "no error".
template <typename Action>
std::string input_error(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace meshvp::test
