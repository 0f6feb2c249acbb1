#pragma once

#include <cstddef>
#include <string>

#include "models/core/value.h"

namespace meshvp {

/// How deep anything that a user writes may nest.
inline constexpr std::size_t kDeepestNesting = 64;

/// Reads one YAML document; `file` names it in messages. It applies merge keys and refuses repeated keys.
Value parse_yaml(const std::string& text, const std::string& file);
/// The same for the value of a command-line option, whose locations have no line.
Value parse_yaml_option(const std::string& text, const std::string& option);

}  // namespace meshvp
