#include "models/cpu/liveness.h"

#include <algorithm>
#include <utility>

namespace meshvp::cpu {
namespace {

bool reads_upper_halves(const MicroOp& op, const Fate& result) {
  if (op.code >= Micro::kLoad) return true;
  // In these, no bit of the result depends on a higher bit of a source.
  const bool upward = op.code <= Micro::kShiftLeft || op.code == Micro::kMultiply;
  return op.size == 8 && (!upward || result.upper_half_matters);
}

}  // namespace

IntegerOperands::IntegerOperands(const MicroOp& op) {
  if (op.computes_lanes()) {
    if (op.reads_integer()) a = op.a;
    if (op.code == Micro::kLaneSigns) a = op.d;
    if (op.writes_integer()) result = op.d;
    return;
  }
  if (op.code != Micro::kConstant) a = op.a;
  if (op.is_memory() && op.code != Micro::kLoad && op.code != Micro::kStore) return;
  if (op.code != Micro::kConstant) b = op.b;
  result = op.d;
}

Liveness::Liveness(std::span<const MicroOp> ops) : ops_{ops}, fates_(ops.size()) {
  std::vector<std::pair<Slot, Fate>> known;
  const auto fate_of = [&known](Slot slot) -> Fate& {
    const auto found =
        std::find_if(known.begin(), known.end(), [slot](const auto& entry) { return entry.first == slot; });
    return found != known.end() ? found->second : known.emplace_back(slot, Fate{}).second;
  };
  for (std::size_t index = ops.size(); index-- > 0;) {
    const MicroOp& op = ops[index];
    if (op.is_control()) {
      known.clear();
      continue;
    }
    const IntegerOperands operands{op};
    auto& [a, b, result] = fates_[index];
    a = fate_of(operands.a);
    b = fate_of(operands.b);
    result = std::exchange(fate_of(operands.result), {.dead = true, .upper_half_matters = false});
    for (const Slot source : {operands.a, operands.b, op.mask}) {
      Fate& fate = fate_of(source);
      fate = {static_cast<std::uint16_t>(index), false, fate.upper_half_matters || reads_upper_halves(op, result)};
    }
    if (!exposes_state(op)) continue;
    for (auto& [slot, fate] : known) fate = {fate.next_read};
  }
}

const Fate& Liveness::after(std::size_t index, Slot slot) const {
  const std::array slots = IntegerOperands{ops_[index]}.all();
  return fates_[index][std::find(slots.begin(), slots.end(), slot) - slots.begin()];
}

}  // namespace meshvp::cpu
