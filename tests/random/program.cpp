#include "tests/random/program.h"

#include <algorithm>

#include "models/et/tensor_commands.h"
#include "models/riscv/privileged.h"

namespace meshvp::test {
namespace {

using Kind = Slot::Kind;

/// An illegal compressed instruction. The trap handler answers it by going on in machine mode.
constexpr std::uint32_t kBackToMachineMode = 0;

std::string_view load_name(const Setting& s) { return s.target.xlen == 64 ? "ld" : "lw"; }
std::string_view store_name(const Setting& s) { return s.target.xlen == 64 ? "sd" : "sw"; }

/// Adds the trap's CSRs to the frame, and skips the instruction.
Code trap_handler(const Setting& s) {
  const unsigned value = s.handler_scratch;
  const unsigned sum = s.handler_sum;
  Code code;
  for (const Slot& slot : trap_slots()) {
    code.read_csr(value, slot.number);
    code.put(load_name(s), {sum, slot.offset, s.frame});
    code.put("add", {sum, sum, value});
    code.put(store_name(s), {sum, slot.offset, s.frame});
  }
  code.read_csr(value, riscv::csr::kMepc);
  code.put("lhu", {sum, 0, value});
  code.put("addi", {value, value, 2});
  code.put("bne", {sum, 0, 8});
  code.put("jalr", {0, 0, value});  // kBackToMachineMode
  code.put("xori", {sum, sum, -1});
  code.put("andi", {sum, sum, 3});
  code.put("bne", {sum, 0, 8});
  code.put("addi", {value, value, 2});
  code.write_csr(riscv::csr::kMepc, value);
  code.put("mret");
  return code;
}

void store_constant(Code& code, const Setting& s, std::uint64_t address, std::uint64_t value) {
  code.set(s.frame, address);
  code.set(s.scratch, value);
  code.put(store_name(s), {s.scratch, 0, s.frame});
}

void reset_status(Code& code, const Setting& s) {
  code.set(s.scratch, riscv::status::kFs);
  code.write_csr(riscv::csr::kMstatus, s.scratch);
}

Code boot_code(const Setting& s, bool tensor, int entry) {
  constexpr std::uint64_t kFeaturesOff = 0x1'fff4'0000;
  constexpr std::uint64_t kCooperativeMode = 0x1'7ff4'0290;
  constexpr unsigned kMcacheControl = 0x7e0;
  Code code;
  reset_status(code, s);
  if (s.target.minion) store_constant(code, s, kFeaturesOff, 0);
  if (tensor) {
    store_constant(code, s, kCooperativeMode, 1);
    for (const int mode : {1, 3}) code.put("csrrwi", {0, kMcacheControl, mode});
    code.set(s.scratch, 1U << 16 | ((1U << s.minions) - 1) << 8);
    code.write_csr(csr::kTensorCoop, s.scratch);
  }
  code.set(s.scratch, s.target.code_address());
  code.write_csr(riscv::csr::kMtvec, s.scratch);
  code.put("jalr", {0, entry, s.scratch});
  return code;
}

/// Copies between the whole scratchpad and its slot.
void move_scratchpad(Code& code, const Setting& s, const Slot& slot, bool load) {
  constexpr std::uint64_t kLines = 16;
  constexpr std::uint64_t kLine = 64;
  code.set(kX31, kLine);
  for (std::uint64_t line = 0; line < et::kScratchpadLines; line += kLines) {
    const std::uint64_t command = load ? line << 53 | (kLines - 1) : line << 56 | (kLines - 1) << 51 | 1UL << 48;
    code.set(s.scratch, command + slot.offset + line * kLine);
    code.put("add", {s.scratch, s.scratch, s.frame});
    code.write_csr(load ? csr::kTensorLoad : csr::kTensorStore, s.scratch);
  }
  wait_for_tensors(code);
}

void load_slot(Code& code, const Setting& s, const Slot& slot) {
  const auto load = [&](unsigned reg) { code.put(load_name(s), {reg, slot.offset, s.frame}); };
  switch (slot.kind) {
    case Kind::kPath: return load(s.path);
    case Kind::kInteger: return load(slot.number);
    case Kind::kFloat: return code.put(s.target.minion ? "flq2" : "flw", {slot.number, slot.offset, s.frame});
    case Kind::kMasks: load(s.scratch); return code.put("mova.m.x", {s.scratch});
    case Kind::kCsr: load(s.scratch); return code.write_csr(slot.number, s.scratch);
    case Kind::kScratchpad: return move_scratchpad(code, s, slot, true);
    default: return;
  }
}

void store_slot(Code& code, const Setting& s, const Slot& slot) {
  const auto store = [&](unsigned reg) { code.put(store_name(s), {reg, slot.offset, s.frame}); };
  switch (slot.kind) {
    case Kind::kPath: return store(s.path);
    case Kind::kInteger: return store(slot.number);
    case Kind::kFloat: return code.put(s.target.minion ? "fsq2" : "fsw", {slot.number, slot.offset, s.frame});
    case Kind::kMasks: code.put("mova.x.m", {s.scratch}); return store(s.scratch);
    case Kind::kCsr: code.read_csr(s.scratch, slot.number); return store(s.scratch);
    case Kind::kScratchpad: return move_scratchpad(code, s, slot, false);
    default: return;
  }
}

Code one_pass(const Setting& s, const Case& test) {
  Code code;
  for (const Slot& slot : test.slots) load_slot(code, s, slot);
  for (const Slot& slot : test.slots) {
    if (slot.kind != Kind::kStatus) continue;
    code.put(load_name(s), {s.scratch, slot.offset, s.frame});
    code.write_csr(slot.number, s.scratch);
    code.point_past_next(riscv::csr::kMepc, s.scratch);
    code.put("mret");
  }

  Code steps;
  for (const Step& step : test.steps) steps.put(step.code);
  code.repeat(s.repeats, test.repeats, steps);

  if (test.tensor) wait_for_tensors(code);
  if (test.any_mode) {
    code.put(kBackToMachineMode);
    reset_status(code, s);
  }
  for (const Slot& slot : test.slots) store_slot(code, s, slot);
  code.set(s.scratch, std::uint64_t{s.minions} * test.frame_bytes);
  code.put("add", {s.frame, s.frame, s.scratch});
  return code;
}

void point_at_first_frame(Code& code, const Setting& s, const Case& test, std::uint64_t address) {
  code.set(s.frame, address + test.bytes_below);
  if (s.minions == 1) return;
  code.read_csr(s.passes, riscv::csr::kMhartid);
  code.set(s.scratch, test.frame_bytes / 2);  // Hart ids go up by two from minion to minion.
  code.put("mul", {s.scratch, s.scratch, s.passes});
  code.put("add", {s.frame, s.frame, s.scratch});
}

std::string pool_bytes() {
  Random random{0};
  std::string bytes(kPoolBytes, 0);
  std::generate(bytes.begin(), bytes.end(), [&random] { return static_cast<char>(random.bits()); });
  return bytes;
}

}  // namespace

Program::Program(const Setting& setting, std::span<const Case> cases)
    : target{setting.target},
      minions{setting.minions},
      pool{target.pool_address(), pool_bytes()},
      frames{target.frames_address(), ""} {
  Code text = trap_handler(setting);
  boot = {target.reset_address(), boot_code(setting, cases.front().tensor, text.size()).bytes()};
  for (const Case& test : cases) {
    point_at_first_frame(text, setting, test, frames.address + frames.bytes.size());
    text.repeat(setting.passes, test.passes, one_pass(setting, test));
    frames.bytes += test.frames;
  }
  store_constant(text, setting, frames.address + frames.bytes.size(), ~std::uint64_t{0} >> (64 - target.xlen));
  frames.bytes.append(target.xlen / 8, 0);
  if (target.minion) {
    constexpr unsigned kValidation0 = 0x8d0;
    text.set(setting.scratch, 0x1feed000);
    text.write_csr(kValidation0, setting.scratch);
  }
  text.put("wfi");
  code = {target.code_address(), text.bytes()};
}

}  // namespace meshvp::test
