// Small assembly programs on the `riscv` board.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <tuple>
#include <vector>

#include "tests/support/assemble.h"
#include "tests/support/program.h"

namespace meshvp::test {

/// `same` and `expect` exit with the number of the check that fails. `traps` runs an instruction that must raise
/// `cause`, after `handler 1f`, and goes on in M mode. They all use t4 to t6.
inline constexpr const char* kGuestMacros = R"(
  .macro exit code
    li t6, (\code) << 1 | 1
    sw t6, tohost, t5
    j .
  .endm
  .set check, 0
  .macro same one, other
    .set check, check + 1
    beq \one, \other, .Lsame\@
    exit check
    .Lsame\@:
  .endm
  .macro expect register, value
    li t4, \value
    same \register, t4
  .endm
  .macro handler label
    la t4, \label
    csrw mtvec, t4
  .endm
  .macro traps cause, instruction:vararg
    \instruction
    exit 1000 + \cause
    .balign 4
    1: csrr t5, mcause
    expect t5, \cause
  .endm
  .macro enter mode
    li t4, 3 << 11
    csrc mstatus, t4
    li t4, \mode << 11
    csrs mstatus, t4
    la t4, .Lenter\@
    csrw mepc, t4
    mret
    .Lenter\@:
  .endm
  .macro store_word register, place
    .if XLEN == 64
      sd \register, \place
    .else
      sw \register, \place
    .endif
  .endm
  .pushsection .data
  .balign 8
  tohost: .dword 0
  fromhost: .dword 0
  .popsection
)";

/// Takes the width of the hart and the back end.
class GuestTest : public testing::TestWithParam<std::tuple<unsigned, std::string>> {
 protected:
  [[nodiscard]] static unsigned xlen() { return std::get<0>(GetParam()); }

  /// A program that reaches its end exits with code 0.
  Outcome run(const std::string& source, std::vector<std::string> options = {}) {
    const std::string bits = std::to_string(xlen());
    const std::string program =
        assemble(folder_, "guest.elf", ".set XLEN, " + bits + kGuestMacros + source + "\nexit 0", "0x80000000",
                 {"-march=rv" + bits + "imf_zicsr_zifencei", xlen() == 64 ? "-mabi=lp64f" : "-mabi=ilp32f"});
    options.insert(options.begin(), {"run", "riscv", "--elf", program, "--set", "parameters.xlen=" + bits, "--backend",
                                     std::get<1>(GetParam())});
    return run_meshvp(options);
  }

  void passes(const std::string& source, const std::vector<std::string>& options = {}) {
    const Outcome outcome = run(source, options);
    EXPECT_EQ(outcome.status, 0) << outcome;
  }

  static void ends(const Outcome& outcome, int status, const std::string& text) {
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.out + outcome.err, testing::HasSubstr(text));
  }

 private:
  TemporaryFolder folder_;
};

inline const auto kWidthsAndBackends =
    testing::Combine(testing::Values(32U, 64U), testing::Values("jit", "interpreter"));

}  // namespace meshvp::test
