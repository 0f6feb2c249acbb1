#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "platform/files.h"
#include "sw/host/device.h"
#include "tests/support/program.h"
#include "tests/support/temporary_folder.h"

namespace meshvp::test {

inline std::string kernel_file(const std::string& name) { return MESHVP_TEST_KERNELS "/" + name + ".elf"; }

template <typename Word>
std::vector<Word> words_of(const std::string& bytes) {
  std::vector<Word> words(bytes.size() / sizeof(Word));
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * sizeof(Word));
  return words;
}

template <typename Word>
std::string text_of(const std::vector<Word>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)};
}

/// Runs `script` in `folder` with Debian's NumPy imported as np.
inline Outcome run_numpy(const std::string& script, const TemporaryFolder& folder) {
  return run_program({"/usr/bin/python3", "-c", "import numpy as np\n" + script}, folder.path());
}

/// Runs each test under our firmware, and under the vendor's if ET_FIRMWARE names its tree.
class EitherFirmware : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "ours") return;
    const char* tree = std::getenv("ET_FIRMWARE");
    if (tree == nullptr || *tree == '\0') GTEST_SKIP() << "ET_FIRMWARE does not name the vendor's esperanto-fw tree";
    firmware = std::filesystem::absolute(tree);
  }

  /// The vendor's firmware needs every shire.
  [[nodiscard]] std::string smallest_board() const { return firmware.empty() ? "etsoc1-small" : "etsoc1"; }

  /// Runs meshvp in `folder`, with a report.
  [[nodiscard]] Outcome meshvp(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--report", "report.json"});
    if (!firmware.empty()) arguments.insert(arguments.end(), {"--firmware", firmware});
    return run_meshvp(arguments, folder.path());
  }

  std::string firmware;
  TemporaryFolder folder;
};

inline const auto kFirmwares = ::testing::Values("ours", "vendor");
inline std::string firmware_name(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace meshvp::test
