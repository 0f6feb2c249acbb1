#include <gtest/gtest.h>

#include "models/core/archive.h"
#include "models/core/model.h"
#include "platform/board.h"
#include "platform/files.h"

namespace meshvp {
namespace {

/// Copies a board's declared state out, and then into another.
class Snapshot final : public Archive {
 public:
  explicit Snapshot(const Board& board) { carry(board); }

  void restore(const Board& board) {
    restoring_ = true;
    carry(board);
  }

  [[nodiscard]] bool restoring() const override { return restoring_; }
  void bytes(std::span<std::byte> data) override {
    if (!restoring_) saved_.insert(saved_.end(), data.begin(), data.end());
    if (restoring_)
      std::copy_n(saved_.data() + std::exchange(position_, position_ + data.size()), data.size(), data.data());
  }

 private:
  void carry(const Board& board) {
    const Simulation::Scope scope{board.simulation()};
    for (const auto& model : board.simulation().models()) model->transfer(*this);
  }

  std::vector<std::byte> saved_;
  std::size_t position_ = 0;
  bool restoring_ = false;
};

struct Cut {
  const char* program;
  std::uint64_t shires;
  std::uint64_t minions;
  unsigned threads;
  std::uint64_t cycles;  ///< Fewer than it takes.
};

/// Runs the program up to `cycle` on one board, and from there on another. Gives the second one's signature.
std::string finish_elsewhere(const Cut& cut, Cycles cycle, std::size_t signature_bytes) {
  const BoardOptions options{.simulation = {.quantum = Cycles{20}},
                             .sets = {"shire[*].minions=4", "dram*.size=512MiB"},
                             .max_cycles = Cycles{1'000'000}};
  Board first{"etsoc1-small", options};
  first.load(ElfFile{std::string{PROGRAMS "/"} + cut.program + ".elf"});
  first.start({Start::BareMetal{BitMask{cut.shires}, BitMask{cut.minions}, cut.threads}});
  EXPECT_EQ(first.simulation().run(first.core_clock().time(cycle)), Simulation::Stop::kDeadline);

  Board second{"etsoc1-small", options};
  Snapshot{first}.restore(second);
  const Verdict verdict = second.run();
  EXPECT_EQ(verdict.status, ExitStatus::kPassed) << verdict.message;
  std::string signature(signature_bytes, '\0');
  second.read(0x80'1000'0000, std::as_writable_bytes(std::span{signature}), "the signature");
  return signature;
}

TEST(State, AProgramGoesOnFromWhatTheModelsDeclare) {
  for (const Cut& cut : {Cut{"sync_0", 3, 15, 2, 800}, Cut{"message_port_0", 3, 3, 1, 400},
                         Cut{"cache_op_0", 3, 3, 1, 800}, Cut{"privilege_0", 1, 1, 1, 2000}}) {
    const std::string expected = read_file(std::string{CONFORMANCE "/"} + cut.program + ".bin");
    for (std::uint64_t part = 1; part <= 4; ++part) {
      const Cycles cycle{cut.cycles * part / 4};
      EXPECT_TRUE(finish_elsewhere(cut, cycle, expected.size()) == expected) << cut.program << " at " << cycle.count;
    }
  }
}

}  // namespace
}  // namespace meshvp
