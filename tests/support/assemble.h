#pragma once

#include <string>
#include <vector>

#include "tests/support/temporary_folder.h"

namespace meshvp::test {

/// Links RISC-V assembly, which follows the label `_start` at `address`, into the file `name`, and gives its path.
/// It is RV64 unless `flags` say otherwise.
std::string assemble(const TemporaryFolder& folder, const std::string& name, const std::string& source,
                     const std::string& address = "0x80000000", const std::vector<std::string>& flags = {});

}  // namespace meshvp::test
