#pragma once

#include <string>

#include "models/core/value.h"

namespace meshvp {

/// Reads one YAML document; `file` names it in messages.
Value parse_yaml(const std::string& text, const std::string& file);

}  // namespace meshvp
