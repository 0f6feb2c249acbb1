#include "tests/random/case.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "models/et/instructions.h"
#include "models/et/tensor_commands.h"
#include "models/riscv/privileged.h"

namespace meshvp::test {
namespace {

using Kind = Slot::Kind;
constexpr int kLine = 64;

std::vector<Slot> lay_out(const Case& test, const Target& target) {
  Registers named;
  int memory_bytes = 0;
  bool scratchpad = false;
  for (const Step& step : test.steps) {
    named |= step.named;
    memory_bytes = std::max(memory_bytes, step.memory_bytes);
    scratchpad |= step.uses_scratchpad;
  }

  std::vector<Slot> slots = trap_slots();
  const auto add_below = [&slots](Kind kind, unsigned number, int size, std::string_view name) {
    slots.push_back({kind, number, (slots.back().offset - size) & -size, size, std::string{name}});
  };
  const int word = static_cast<int>(target.xlen / 8);
  add_below(Kind::kPath, 0, word, "branches not taken");
  for (unsigned reg = 1; reg < kFirstFloat; ++reg) {
    if (named[reg]) add_below(Kind::kInteger, reg, word, register_name(riscv::Field::Kind::kInteger, reg));
  }
  add_below(Kind::kCsr, riscv::csr::kFcsr, word, "fcsr");
  if (target.minion) {
    add_below(Kind::kMasks, 0, word, "m7 to m0");
    add_below(Kind::kCsr, csr::kGscProgress, word, "gsc_progress");
    add_below(Kind::kCsr, csr::kTensorMask, word, "tensor_mask");
    add_below(Kind::kCsr, csr::kTensorError, word, "tensor_error");
  }
  if (test.any_mode) add_below(Kind::kStatus, riscv::csr::kMstatus, word, "mstatus");
  for (unsigned reg = 0; reg < kFirstMask - kFirstFloat; ++reg) {
    if (!named[kFirstFloat + reg]) continue;
    add_below(Kind::kFloat, reg, target.minion ? 32 : 4, register_name(riscv::Field::Kind::kFloat, reg));
  }
  if (memory_bytes != 0) slots.push_back({Kind::kMemory, 0, 0, memory_bytes, "memory"});
  if (scratchpad) slots.push_back({Kind::kScratchpad, 0, memory_bytes, et::kScratchpadLines * kLine, "scratchpad"});
  return slots;
}

std::uint64_t draw_scalar(const Slot& slot, const Setting& setting, Random& random) {
  if (slot.kind == Kind::kInteger) return random.integer();
  if (slot.kind == Kind::kMasks) return random.bits() << 8 | random.lane_mask();
  // With interrupts on, a write to `mie` would let the timer in.
  if (slot.kind == Kind::kStatus) return random.bits() & ~(riscv::status::kMie | riscv::status::kMpie);
  if (slot.kind != Kind::kCsr) return 0;
  if (slot.number == csr::kTensorMask) return random.below(1U << 16);
  if (slot.number == csr::kGscProgress) return random.one_in(16) ? random.below(8) : 0;
  if (slot.number != riscv::csr::kFcsr) return 0;
  // A minion that traps on a reserved mode would leave its partner waiting.
  const unsigned rounding = random.one_in(2) ? 0 : random.below(setting.minions == 1 && random.one_in(16) ? 8 : 5);
  return rounding << 5 | (random.one_in(8) ? random.bits() & 0x8000'001f : 0);
}

void fill_frame(const Case& test, const Setting& setting, Random& random, char* origin) {
  std::vector<std::uint32_t> words(test.frame_bytes / 4);
  random.fill(words, random.pick(test.styles));
  std::memcpy(origin - test.bytes_below, words.data(), test.frame_bytes);
  for (const Slot& slot : test.slots) {
    if (slot.kind == Kind::kFloat || slot.offset >= 0) continue;
    const std::uint64_t value = draw_scalar(slot, setting, random);
    std::memcpy(origin + slot.offset, &value, slot.size);
  }
}

void place_arguments(const Case& test, const Step& step, Random& random, char* first_origin) {
  const std::vector<std::uint64_t> values = step.draw_arguments(random);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto slot = std::find_if(test.slots.begin(), test.slots.end(), [&](const Slot& candidate) {
      return candidate.kind == Kind::kInteger && candidate.number == step.arguments[i % step.arguments.size()];
    });
    std::memcpy(first_origin + i / step.arguments.size() * test.frame_bytes + slot->offset, &values[i], slot->size);
  }
}

}  // namespace

const riscv::InstructionSet& Target::instructions() const {
  static const riscv::InstructionSet kStandard{};
  return minion ? et::minion_instructions() : kStandard;
}

Setting::Setting(const Target& target, unsigned minions, Random& random) : target{target}, minions{minions} {
  constexpr unsigned kSp = 2;  // Many compressed instructions can name no other.
  for (unsigned reg = 1; reg < kX31; ++reg) {
    if (reg != kSp) free.push_back(reg);
  }
  for (unsigned* reserved : {&frame, &passes, &repeats, &path, &scratch, &handler_scratch, &handler_sum}) {
    *reserved = random.pick(free);
    std::erase(free, *reserved);
  }
  free.push_back(kSp);
}

const std::vector<Slot>& trap_slots() {
  static const std::vector<Slot> kSlots{{Kind::kTrap, riscv::csr::kMcause, -8, 8, "sum of mcause"},
                                        {Kind::kTrap, riscv::csr::kMtval, -16, 8, "sum of mtval"},
                                        {Kind::kTrap, riscv::csr::kMstatus, -24, 8, "sum of mstatus at traps"},
                                        {Kind::kTrap, riscv::csr::kMepc, -32, 8, "sum of mepc"}};
  return kSlots;
}

void Case::draw_frames(const Setting& setting, Random& random) {
  slots = lay_out(*this, setting.target);
  int bytes_above = 0;
  for (const Slot& slot : slots) {
    bytes_below = std::max(bytes_below, -(slot.offset & -kLine));
    bytes_above = std::max(bytes_above, slot.offset + slot.size);
  }
  frame_bytes = bytes_below + bytes_above;
  frames.resize(std::size_t{passes} * setting.minions * frame_bytes);

  char* origin = frames.data() + bytes_below;
  for (unsigned pass = 0; pass < passes; ++pass) {
    char* const first_origin = origin;
    for (unsigned minion = 0; minion < setting.minions; ++minion, origin += frame_bytes) {
      fill_frame(*this, setting, random, origin);
    }
    for (const Step& step : steps) {
      if (step.draw_arguments) place_arguments(*this, step, random, first_origin);
    }
  }
}

std::uint64_t Case::checked_instructions(const Setting& setting) const {
  std::uint64_t count = 0;
  Registers overwritten;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->counts && (step->result & overwritten).none()) ++count;
    overwritten |= step->result | step->clobbered;
  }
  return count * passes * setting.minions;
}

void wait_for_tensors(Code& code) {
  for (const int event : {0, 1, 2, 3, 7, 8, 9, 10}) code.put("csrrwi", {0, csr::kTensorWait, event});
}

}  // namespace meshvp::test
