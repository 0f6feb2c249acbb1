#include "models/riscv/instruction.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "platform/elf_file.h"
#include "tests/support/program.h"

namespace meshvp::riscv {
namespace {

TEST(Disassembler, ShowsEachKindOfOperand) {
  const InstructionSet set({});
  const auto text = [&set](std::uint32_t word, unsigned xlen = 64) { return set.disassemble(word, 0x1000, xlen); };
  EXPECT_EQ(text(0xfff58513), "addi a0,a1,-1");
  EXPECT_EQ(text(0xfe112e23), "sw ra,-4(sp)");
  EXPECT_EQ(text(0xfeb50ee3), "beq a0,a1,0xffc");
  EXPECT_EQ(text(0x123452b7), "lui t0,0x12345");
  EXPECT_EQ(text(0x30059573), "csrrw a0,0x300,a1");
  EXPECT_EQ(text(0x68c59543), "fmadd.s fa0,fa1,fa2,fa3,rtz");
  EXPECT_EQ(text(0x30200073), "mret");
  EXPECT_EQ(text(0xffffffff), ".4byte 0xffffffff");
  EXPECT_EQ(text(0), ".2byte 0x0000");
  EXPECT_EQ(text(0x6588), "ld a0,8(a1)");
  EXPECT_EQ(text(0x6588, 32), "flw fa0,8(a1)");
}

// RISCV_TESTS names a folder of programs built from github.com/riscv-software-src/riscv-tests.
TEST(RiscvTests, AllPassUnderBothBackEnds) {
  const char* folder = std::getenv("RISCV_TESTS");
  if (folder == nullptr) GTEST_SKIP() << "RISCV_TESTS is not set";
  unsigned programs = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator{folder}) {
    if (!file.filename().string().starts_with("rv") || file.has_extension() || !is_regular_file(file)) continue;
    ++programs;
    const std::string width = ElfFile{file}.is_64_bit() ? "parameters.xlen=64" : "parameters.xlen=32";
    for (const char* backend : {"jit", "interpreter"}) {
      const test::Outcome outcome = test::run_meshvp(
          {"run", "riscv", "--elf", file, "--set", width, "--backend", backend, "--max-cycles", "100000000"});
      EXPECT_EQ(outcome.status, 0) << file << " under " << backend << ": " << outcome;
    }
  }
  EXPECT_GT(programs, 0U) << "no programs in " << folder;
}

}  // namespace
}  // namespace meshvp::riscv
