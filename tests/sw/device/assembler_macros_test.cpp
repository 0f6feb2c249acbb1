#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "models/et/instructions.h"
#include "tests/support/program.h"
#include "tests/support/temporary_folder.h"

namespace meshvp {
namespace {

using testing::HasSubstr;

struct Assembled {
  std::vector<std::uint32_t> words;
  std::string messages;
};

Assembled assemble(const std::string& source) {
  const test::TemporaryFolder folder;
  folder.write("in.s", ".include \"" MACROS_FILE "\"\n" + source + '\n');
  const test::Outcome assembler = test::run_program({"riscv64-unknown-elf-as", "in.s", "-o", "in.o"}, folder.path());
  if (assembler.status != 0) return {{}, assembler.err};
  EXPECT_EQ(assembler.err, "");

  test::run_program({"riscv64-unknown-elf-objcopy", "-O", "binary", "in.o", "words"}, folder.path());
  const std::string bytes = folder.read("words");
  std::vector<std::uint32_t> words(bytes.size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(std::uint32_t));
  return {words, {}};
}

TEST(AssemblerMacros, WhatTheDisassemblerPrintsAssemblesToTheSameText) {
  const riscv::InstructionSet& set = et::minion_instructions();
  std::mt19937 random{1};
  std::vector<std::string> lines;
  std::string source;
  for (const auto& table : et::extension_tables()) {
    for (const riscv::Instruction& instruction : table) {
      for (int i = 0; i < 8; ++i) {
        std::uint32_t operands = random();
        if (instruction.operands.ends_with("rm")) operands &= i % 2 == 0 ? ~0x4000U : ~0x3000U;  // a valid mode
        lines.push_back(set.disassemble(instruction.pattern.match | (operands & ~instruction.pattern.mask), 0, 64));
        source += lines.back() + '\n';
      }
    }
  }

  const Assembled result = assemble(source);
  ASSERT_EQ(result.words.size(), lines.size()) << result.messages;
  EXPECT_EQ(lines.size(), 213 * 8);
  for (std::size_t i = 0; i < lines.size(); ++i) EXPECT_EQ(set.disassemble(result.words[i], 0, 64), lines[i]);
}

TEST(AssemblerMacros, AcceptNumberedRegistersExpressionsAndWhatGccPrints) {
  EXPECT_THAT(assemble("fmadd.ps f1, f2, f3, f4\n"
                       "fgw.ps f1, f2(x10)\n"
                       "amoaddg.d a0, zero, 0(a1)\n"
                       "flw.ps fa0, 32 + 4(a0)\n"
                       "fbci.pi f1, -1\n"
                       "mov.m.x m0, zero, 0xf0 + 15")
                  .words,
              testing::ElementsAre(0x203170db, 0x60a1108b, 0x0205b53b, 0x0245250b, 0xfffff0df, 0x57f0707b));
}

TEST(AssemblerMacros, BadOperandsAreErrorsThatNameThem) {
  EXPECT_THAT(assemble("fadd.ps f1, a0, f2").messages, HasSubstr("expected float operand, found a0"));
  EXPECT_THAT(assemble("amoaddg.d a0, a1, 8(a2)").messages, HasSubstr("found 8(a2)"));
  EXPECT_THAT(assemble("fslli.pi f1, f2, 32").messages, HasSubstr("32 is not between 0 and 31"));
}

}  // namespace
}  // namespace meshvp
