// The `riscv` board's devices, and the ways in which a run ends.
#include "tests/models/riscv/guest.h"

namespace meshvp::test {
namespace {

using RiscvBoard = GuestTest;
INSTANTIATE_TEST_SUITE_P(Harts, RiscvBoard, kWidthsAndBackends);

/// Asks for a timer interrupt at tick 1,000, which is cycle 100,000.
const std::string kAlarm = R"(
  li t0, 0x2004000
  li t1, 1000
  sw t1, 0(t0)
  sw zero, 4(t0)
  li t0, 1 << 7
  csrw mie, t0
)";

TEST_P(RiscvBoard, TohostGivesTheExitCode) {
  passes("");
  ends(run("exit 42"), 1, "hart 0 exited with code 42");
  ends(run("li t0, 1\n expect t0, 1\n expect t0, 2"), 1, "exited with code 2");
  ends(run("li t0, 64\n sw t0, tohost, t1"), 1, "wrote 0x40 to tohost");
}

TEST_P(RiscvBoard, TohostPrintsCharactersAndRefusesOtherDevices) {
  ends(run("li t0, 0x02000000\n sw t0, tohost + 4, t1"), 1, "wrote 0x200000000000000");
  if (xlen() == 32) return;  // a character takes one 64-bit store
  ends(run(R"(
    la s0, tohost
    .irp letter, 'h', 'i', 10
      li t0, 0x0101 << 48 | \letter
      sd t0, (s0)
      1: ld t0, (s0)
      bnez t0, 1b
    .endr)"),
       0, "hi\n");
}

TEST_P(RiscvBoard, TohostTakesSystemCalls) {
  const auto call = [this](const std::string& words) {
    return run(R"(
      la s0, request
      sw s0, tohost, t0
      1: lw t0, fromhost
      beqz t0, 1b
      lw t0, (s0)
      expect t0, 6
      .pushsection .data
      text: .ascii "hello\n"
      .balign 8
      request: .word )" +
               words + "\n.popsection");
  };
  ends(call("64, 0, 1, 0, text, 0, 6, 0"), 0, "hello\n");
  ends(call("93, 0, 7, 0, 0, 0, 0, 0"), 1, "exited with code 7");
  ends(call("64, 0, 1, 0, 16, 0, -1, -1"), 1, "not in memory");
  ends(call("56, 0, 0, 0, 0, 0, 0, 0"), 1, "system call 56");
}

TEST_P(RiscvBoard, TheUartPrintsAndInterrupts) {
  ends(run(R"(
    li s0, 0x10000000
    .irp letter, 'o', 'k', 10
      2: lbu t0, 5(s0)
      andi t0, t0, 0x20
      beqz t0, 2b
      li t0, \letter
      sb t0, (s0)
    .endr
    handler 1f
    li t0, 1 << 11
    csrw mie, t0
    csrsi mstatus, 8
    li t0, 2
    traps (1<<(XLEN-1)|11), sb t0, 1(s0))"),
       0, "ok\n");
}

TEST_P(RiscvBoard, TheTimerInterruptsOnTimeWhateverTheHartIsDoing) {
  for (const std::string wait : {"wfi", "nop", "addi s1, s1, 1", "lw s1, fromhost", "lw s1, (s2)", "csrr s1, mip"}) {
    for (const std::string quantum : {"1", "1000", "50000"}) {
      SCOPED_TRACE(wait + " at a quantum of " + quantum);
      passes(kAlarm + "li s2, 0x200bff8\n handler 1f\n csrsi mstatus, 8\n 2: " + wait + R"(
        j 2b
        1: csrr s0, mcycle
        csrr t0, mcause
        expect t0, 1 << (XLEN - 1) | 7
        li t0, 100000
        sub s0, s0, t0
        sltiu s0, s0, 8
        expect s0, 1)",
             {"--quantum", quantum});
    }
  }
}

TEST_P(RiscvBoard, WfiEndsAtAnInterruptThatIsNotTaken) {
  ends(run(kAlarm + "wfi\n csrr t0, mip\n expect t0, 1 << 7\n exit 77"), 1, "exited with code 77");
}

TEST_P(RiscvBoard, AnIdleLoopGoesOnWithWhatItsInterruptHandlerChanged) {
  passes(kAlarm + R"(
    handler 1f
    csrsi mstatus, 8
    2: lw s0, flag
    addi s1, s0, 5
    beqz s0, 2b
    expect s1, 8
    exit 0
    1: li t0, 3
    sw t0, flag, t1
    csrw mie, zero
    mret
    flag: .word 0)");
}

TEST_P(RiscvBoard, SoftwareInterruptsAreVectored) {
  passes(R"(
    handler 2f + 1
    csrwi mie, 8
    csrsi mstatus, 8
    li t0, 0x2000000
    li t1, 1
    sw t1, (t0)
    2: j 3f
    j 3f
    j 3f
    j 4f
    3: exit 9
    4: csrr t0, mepc
    la t1, 2b
    same t0, t1)");
}

TEST_P(RiscvBoard, ATrapHandlerThatCannotRunEndsTheRun) {
  ends(run("nop\n .word 0"), 1, "illegal instruction at 0x80000004");
  ends(run("li t0, -1\n csrw medeleg, t0\n enter 0\n ebreak", {"--max-cycles", "1000000"}), 1, "breakpoint at 0x8000");
}

TEST_P(RiscvBoard, EndlessLoopsAreStuck) {
  ends(run("j ."), 4, "endless loop");
  ends(run("1: addi t0, t0, 1\n j 1b", {"--max-cycles", "1000"}), 4, "limit of 1000 cycles");
  ends(run("handler 1f\n 1: nop\n ecall", {"--max-cycles", "1000"}), 4, "limit of 1000 cycles");
}

}  // namespace
}  // namespace meshvp::test
