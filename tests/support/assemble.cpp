#include "tests/support/assemble.h"

#include <stdexcept>

#include "tests/support/program.h"

namespace meshvp::test {

std::string assemble(const TemporaryFolder& folder, const std::string& name, const std::string& source,
                     const std::string& address, const std::vector<std::string>& flags) {
  const TemporaryFolder sources;
  std::vector<std::string> command{"riscv64-unknown-elf-gcc",
                                   "-march=rv64imf_zicsr",
                                   "-mabi=lp64f",
                                   "-mno-relax",
                                   "-nostdlib",
                                   "-Wl,-N,--no-warn-rwx-segments,-Ttext=" + address,
                                   sources.write("source.s", ".globl _start\n_start:\n" + source + "\n"),
                                   "-o",
                                   folder / name};
  command.insert(command.end(), flags.begin(), flags.end());
  if (const Outcome outcome = run_program(command); outcome.status != 0) throw std::runtime_error{outcome.err};
  return folder / name;
}

}  // namespace meshvp::test
