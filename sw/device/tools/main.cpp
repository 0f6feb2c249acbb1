// Writes the ET instructions as assembler macros to the file named by its argument.
#include <fstream>
#include <span>

#include "models/et/instructions.h"
#include "sw/device/tools/assembler_macros.h"

int main(int argc, char** argv) {
  const std::span arguments{argv, static_cast<std::size_t>(argc)};
  std::ofstream file{arguments.back()};
  file << meshvp::device::assembler_prelude();
  for (const auto& table : meshvp::et::extension_tables()) {
    for (const auto& instruction : table) file << meshvp::device::assembler_macro(instruction);
  }
  return file.flush() ? 0 : 1;
}
