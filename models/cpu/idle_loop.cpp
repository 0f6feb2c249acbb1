#include "models/cpu/idle_loop.h"

#include <algorithm>
#include <cstring>

#include "models/cpu/interpreter.h"

namespace meshvp::cpu {

std::uint64_t IdleLoop::Word::present() const {
  std::uint64_t word = 0;
  std::memcpy(&word, host, sizeof word);
  return word;
}

IdleLoop::Register* IdleLoop::find_register(Slot slot) {
  const auto found =
      std::find_if(registers_.begin(), registers_.end(), [slot](const Register& known) { return known.slot == slot; });
  return found != registers_.end() ? &*found : nullptr;
}

std::uint64_t IdleLoop::value_of(Slot slot, std::uint64_t otherwise) {
  const Register* known = find_register(slot);
  return known != nullptr ? known->value : otherwise;
}

bool IdleLoop::find(Core& core, std::size_t most_ops) {
  pc_ = core.pc;
  context_ = core.context();
  steps_.clear();
  registers_.clear();
  words_.clear();
  for (std::uint64_t pc = pc_; const Block* block = core.block_at(pc); pc = steps_.back().outcome) {
    for (const MicroOp& op : block->ops) {
      // The loop may pass its start in the middle of a block, and may need several passes to come full circle.
      if (op.pc == pc_ && !steps_.empty() && steps_.back().op.pc != pc_ && closes()) return true;
      if (steps_.size() == most_ops || !follow(core, op)) return false;
      if (op.is_control() && (op.code != Micro::kBranch || steps_.back().outcome != op.pc + op.length)) break;
    }
    if (steps_.back().outcome == pc_ && closes()) return true;
  }
  return false;
}

void IdleLoop::note_registers(Core& core, const MicroOp& op) {
  const auto note = [&](Slot slot, bool input) {
    if (slot == kNoSlot || find_register(slot) != nullptr) return;
    const std::uint64_t value = input ? core.at<std::uint64_t>(slot) : 0;
    registers_.push_back({slot, input, value, value});
  };
  if (op.code != Micro::kConstant) {
    for (const Slot source : {op.a, op.b, op.c}) note(source, true);
  }
  note(op.d, false);
}

bool IdleLoop::follow(Core& core, const MicroOp& op) {
  if (op.code > Micro::kStore && op.code < Micro::kAtomic) return false;
  note_registers(core, op);
  Step& step = steps_.emplace_back(Step{op, outcome(op)});
  if (op.code >= Micro::kLoad && !op.is_control()) {
    const auto kind = op.code == Micro::kLoad    ? Access::Kind::kLoad
                      : op.code == Micro::kStore ? Access::Kind::kStore
                                                 : Access::Kind::kAtomic;
    step.host = core.find_host({kind, step.outcome, op.size, op.scope});
    if (step.host == nullptr || Word::containing(step.host) != Word::containing(step.host + op.size - 1)) return false;
  }
  return perform(step);
}

std::uint64_t IdleLoop::outcome(const MicroOp& op) {
  if (op.code < Micro::kLoad) return 0;
  return op.is_control() ? next_pc(op, value_of(op.a), value_of(op.b)) : op.wrap(value_of(op.a) + op.imm);
}

bool IdleLoop::perform(const Step& step) {
  const MicroOp& op = step.op;
  if (step.host != nullptr) return access(step);
  if (op.d == kNoSlot) return true;
  find_register(op.d)->value = op.is_control() ? op.link() : integer_result(op, value_of(op.a), value_of(op.b, op.imm));
  return true;
}

bool IdleLoop::access(const Step& step) {
  const MicroOp& op = step.op;
  const std::byte* aligned = Word::containing(step.host);
  auto word =
      std::find_if(words_.begin(), words_.end(), [aligned](const Word& known) { return known.host == aligned; });
  if (word == words_.end()) {
    word = words_.insert(word, {aligned, step.outcome});
    word->found = word->left = word->present();
  }
  const auto shift = 8 * (step.host - aligned);
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * op.size) << shift;
  word->mask |= mask;

  const std::uint64_t old = (word->left & mask) >> shift;
  if (op.code == Micro::kStore) {
    word->left = (word->left & ~mask) | (value_of(op.b) << shift & mask);
    return true;
  }
  // A stack slot may change and change back, but other harts would see a lock being taken and released.
  const Atomic atomic{op.atomic, value_of(op.b), value_of(op.c)};
  const bool silent = op.code == Micro::kLoad || ((atomic.apply(old, op.size) ^ old) << shift & mask) == 0;
  find_register(op.d)->value = extend(old, op.size, op.is_signed);
  return silent;
}

bool IdleLoop::closes() {
  const auto restored = [](const Register& known) { return !known.input || known.value == known.first; };
  if (!std::all_of(registers_.begin(), registers_.end(), restored) ||
      !std::all_of(words_.begin(), words_.end(), [](const Word& word) { return word.left == word.found; })) {
    return false;
  }
  for (Register& known : registers_) known.result = known.value;
  return true;
}

bool IdleLoop::still_idle() {
  const auto unchanged = [](const Word& word) { return ((word.present() ^ word.found) & word.mask) == 0; };
  if (std::all_of(words_.begin(), words_.end(), unchanged)) return true;
  for (Word& word : words_) word.found = word.left = word.present();
  const auto repeats = [this](const Step& step) { return outcome(step.op) == step.outcome && perform(step); };
  return std::all_of(steps_.begin(), steps_.end(), repeats) && closes();
}

void IdleLoop::write_results(Core& core) const {
  for (const Register& known : registers_) core.at<std::uint64_t>(known.slot) = known.result;
}

bool IdleLoop::same_as(const IdleLoop& other) const {
  const auto same_register = [](const Register& one, const Register& two) {
    return one.slot == two.slot && one.first == two.first && one.result == two.result;
  };
  const auto same_step = [](const Step& one, const Step& two) {
    return one.op.pc == two.op.pc && one.op.code == two.op.code && one.host == two.host;
  };
  return pc_ == other.pc_ && context_ == other.context_ &&
         std::equal(registers_.begin(), registers_.end(), other.registers_.begin(), other.registers_.end(),
                    same_register) &&
         std::equal(steps_.begin(), steps_.end(), other.steps_.begin(), other.steps_.end(), same_step);
}

}  // namespace meshvp::cpu
