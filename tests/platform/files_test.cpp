// Plain files and ELF files.
#include "platform/files.h"

#include <elf.h>
#include <gmock/gmock.h>

#include <random>

#include "platform/elf_file.h"
#include "tests/support/assemble.h"
#include "tests/support/input_error.h"

namespace meshvp {
namespace {

namespace fs = std::filesystem;
using test::input_error;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Files, ReadingHasALimitAndNamesTheCause) {
  const test::TemporaryFolder folder;
  const std::string content(kKiB + 1, 'x');
  const std::string file = folder.write("a", content);
  EXPECT_EQ(read_file(file, kKiB + 1), content);
  EXPECT_EQ(read_file(folder.write("empty", "")), "");
  EXPECT_EQ(input_error([&] { read_file(file, kKiB); }), file + ": it is larger than the limit of 1KiB");
  EXPECT_EQ(input_error([] { read_file("/dev/zero", kMiB); }), "/dev/zero: it is larger than the limit of 1MiB");
  EXPECT_THAT(input_error([&] { read_file(folder / "b"); }), HasSubstr("b: cannot read: No such file"));
  EXPECT_THAT(input_error([&] { read_file(folder.path()); }), HasSubstr("cannot read: Is a directory"));
}

TEST(Files, AnUnfinishedOutputLeavesNoTrace) {
  const test::TemporaryFolder folder;
  OutputFile{folder.write("a", "old")}.write(bytes_of("new"));
  OutputFile{folder / "b"}.write(bytes_of("new"));
  EXPECT_EQ(folder.read("a"), "old");
  EXPECT_THAT(folder.names(), ElementsAre("a"));
}

TEST(Files, WritingKeepsLinksAndPermissions) {
  const test::TemporaryFolder folder;
  fs::permissions(folder.write("a", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("a", folder / "link");
  write_file(folder / "link", bytes_of("new"));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(folder.read("a"), "new");
  EXPECT_EQ(fs::status(folder / "a").permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Files, OutputsAreCheckedWithoutBeingTouched) {
  const test::TemporaryFolder folder;
  const auto check = [](const std::vector<fs::path>& paths) { return input_error([&] { check_outputs(paths); }); };
  EXPECT_EQ(check({folder / "a", "/dev/null", "/dev/null"}), "no error");
  EXPECT_THAT(check({folder / "a", folder / "./a"}), HasSubstr("named for two outputs"));
  EXPECT_THAT(check({folder / "none/a"}), HasSubstr("none/a: cannot write: No such file"));
  EXPECT_THAT(check({folder.path()}), HasSubstr("cannot write: Is a directory"));
  EXPECT_THAT(folder.names(), ElementsAre());
}

TEST(Files, AFullDiskIsAnError) {
  EXPECT_EQ(input_error([] { write_file("/dev/full", bytes_of("x")); }),
            "/dev/full: cannot write: No space left on device");
}

constexpr const char* kSource = R"(
  nop
work:
  nop
  nop
  .size work, 8
  .type work, @function
  nop
  .data
  .weak missing
  .balign 8
table: .dword work + 4, missing
  .bss
  .skip 64
)";

TEST(Elf, GivesSegmentsAndSymbolsOfEitherWidth) {
  const test::TemporaryFolder folder;
  const ElfFile wide{test::assemble(folder, "wide.elf", kSource)};
  const ElfFile narrow{
      test::assemble(folder, "narrow.elf", "nop\nwork: nop", "0x100", {"-march=rv32i", "-mabi=ilp32"})};
  EXPECT_TRUE(wide.is_64_bit());
  EXPECT_FALSE(narrow.is_64_bit());
  EXPECT_EQ(narrow.entry(), 0x100U);
  EXPECT_EQ(narrow.describe(0x106), "work+0x2");
  EXPECT_EQ(narrow.describe(0x108), "");

  ASSERT_EQ(wide.segments().size(), 1U);
  const ElfFile::Segment& segment = wide.segments().front();
  EXPECT_EQ(segment.physical_address, 0x8000'0000U);
  EXPECT_EQ(segment.size, segment.data.size() + 64);
  EXPECT_EQ(segment.data[0], std::byte{0x13});
  EXPECT_EQ(wide.address_of("work"), 0x8000'0004U);
  EXPECT_EQ(wide.address_of("missing"), std::nullopt);
  EXPECT_EQ(wide.describe(0x8000'0008), "work+0x4");
  EXPECT_EQ(wide.describe(0x8000'000c), "");
  EXPECT_EQ(ElfFile{test::assemble(folder, "stripped.elf", kSource, "0x100", {"-s"})}.describe(0x100), "");
}

TEST(Elf, GivesTheRelocationsOfLoadedSectionsOnly) {
  const test::TemporaryFolder folder;
  const ElfFile program{test::assemble(folder, "a.elf", kSource, "0x1000", {"-g", "-Wl,--emit-relocs"})};
  const auto relocations = program.relocations();
  ASSERT_EQ(relocations.size(), 2U);
  EXPECT_EQ(relocations[0].address, program.address_of("table"));
  EXPECT_EQ(relocations[0].type, ElfFile::Relocation::kRiscV64);
  EXPECT_EQ(relocations[0].symbol_value + relocations[0].addend, 0x1008U);
  EXPECT_TRUE(relocations[0].symbol_moves);
  EXPECT_FALSE(relocations[1].symbol_moves);
}

std::string elf_error(const std::string& image) {
  return input_error([&] { std::ignore = ElfFile{"a.elf", bytes_of(image)}.describe(0x8000'0004); });
}

TEST(Elf, RefusesWhatIsNotOurProgram) {
  const test::TemporaryFolder folder;
  const std::string image = read_file(test::assemble(folder, "a.elf", kSource));
  const auto with = [&](std::size_t offset, char byte) { return std::string{image}.replace(offset, 1, 1, byte); };
  EXPECT_EQ(elf_error(""), "a.elf: the file is empty");
  EXPECT_EQ(elf_error("#!/bin/sh\n"), "a.elf: it is not an ELF file");
  EXPECT_THAT(elf_error(with(EI_DATA, ELFDATA2MSB)), HasSubstr("big-endian"));
  EXPECT_EQ(elf_error(with(offsetof(Elf64_Ehdr, e_machine), EM_X86_64)),
            "a.elf: the program is for x86-64, not RISC-V");
  EXPECT_THAT(elf_error(with(offsetof(Elf64_Ehdr, e_type), ET_REL)), HasSubstr("not a linked program"));
  for (std::size_t size = SELFMAG; size < image.size(); ++size) {
    ASSERT_THAT(elf_error(image.substr(0, size)), HasSubstr("a.elf: the file is cut short")) << size;
  }
}

TEST(Elf, DamagedFilesLoadOrGetAMessage) {
  const test::TemporaryFolder folder;
  const std::string image = read_file(test::assemble(folder, "a.elf", kSource, "0x80000000", {"-Wl,--emit-relocs"}));
  std::mt19937 random{3};
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string damaged = image;
    for (int edit = 0; edit < 4; ++edit) damaged[random() % damaged.size()] = static_cast<char>(random());
    refused += elf_error(damaged).starts_with("a.elf: ") ? 1 : 0;
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace meshvp
