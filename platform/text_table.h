#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace meshvp {

using TextRows = std::vector<std::vector<std::string>>;

/// Lines up the cells in columns, and leaves out columns that are empty.
std::string text_table(const TextRows& rows, std::string_view indent = "");

}  // namespace meshvp
