#pragma once

namespace meshvp {

/// Rides on a TLM_IGNORE_COMMAND. A memory that clears all of itself sets `done`.
struct ZeroRequest {
  bool done = false;
};

}  // namespace meshvp
