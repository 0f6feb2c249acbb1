// What the tester has found, with the values that the vendor's emulator gives, so that they hold without it.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstring>

#include "tests/random/simulators.h"

namespace meshvp::test {
namespace {

/// Runs `word` on a refused address in x31, with one active lane, and gives `mtval` less the start of its line.
std::uint64_t fault_offset(std::uint32_t word, unsigned offset, unsigned lane, const std::string& backend) {
  Random random{1};
  const Setting setting{{}, 1, random};
  Step step;
  step.code.set(kX31, setting.target.refused_address() + offset);
  step.code.put("mov.m.x", {0, 0, 1 << lane});
  step.code.put(word);
  Case test{.steps = {step}, .styles = {Style::kIntegers}};
  test.draw_frames(setting, random);

  const Run run = meshvp_with(backend).run({setting, {&test, 1}});
  std::uint64_t mtval = 0;
  std::memcpy(&mtval, &run.frames.at(test.bytes_below + trap_slots()[1].offset), sizeof mtval);
  return mtval - setting.target.refused_address();
}

TEST(MaskedVectorFault, NamesTheVectorWithinALineAndTheLaneAcrossLines) {
  for (const char* backend : {"jit", "interpreter"}) {
    for (const char* name : {"flw.ps", "fsw.ps"}) {
      SCOPED_TRACE(fmt::format("{} under {}", name, backend));
      const std::uint32_t word = encode(name, {0, 0, kX31});
      EXPECT_EQ(fault_offset(word, 31, 2, backend), 31U);
      EXPECT_EQ(fault_offset(word, 32, 7, backend), 32U);
      EXPECT_EQ(fault_offset(word, 36, 2, backend), 44U);
    }
  }
}

}  // namespace
}  // namespace meshvp::test
