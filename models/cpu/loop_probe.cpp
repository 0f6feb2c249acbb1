#include "models/cpu/loop_probe.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstring>
#include <utility>

#include "models/cpu/core.h"

namespace meshvp::cpu {
namespace {

constexpr unsigned kLongestLoop = 400;
constexpr std::size_t kFingerprintWords = 32;
constexpr std::uint16_t kLongestLifetime = 32;
constexpr std::uint16_t kLongestRest = 1024;

}  // namespace

std::uint64_t WatchedWord::present_value() const {
  std::uint64_t present = 0;
  std::memcpy(&present, host, sizeof present);
  return present & mask;
}

LoopProbe::LoopProbe(const Core& core) : pc_{core.pc}, registers_{core.registers().begin(), core.registers().end()} {}

void LoopProbe::before_access(const std::byte* host, std::uint64_t address, std::size_t size) {
  accessed_ = true;
  const std::byte* aligned = WatchedWord::containing(host);
  const std::size_t offset = host - aligned;
  if (offset + size > sizeof(std::uint64_t)) give_up();
  if (busy_) return;
  const auto same = [aligned](const WatchedWord& word) { return word.host == aligned; };
  touched_ = std::find_if(words_.begin(), words_.end(), same) - words_.begin();
  WatchedWord& word = touched_ < words_.size() ? words_[touched_] : words_.emplace_back(WatchedWord{aligned, address});
  if (word.present_value() != word.latest) give_up();

  const std::uint64_t added = ~std::uint64_t{0} >> (64 - 8 * size) << 8 * offset & ~word.mask;
  word.mask |= added;
  word.latest = word.present_value();
  word.value |= word.latest & added;
}

void LoopProbe::after_access(bool synchronises) {
  if (busy_) return;
  const std::uint64_t value = words_[touched_].present_value();
  // A stack slot may change and change back, but other harts would see a lock being taken and released.
  if (std::exchange(words_[touched_].latest, value) != value && synchronises) give_up();
}

LoopProbe::Finding LoopProbe::after_instruction(const Core& core, std::span<const MicroOp> ops, Flow flow) {
  const bool accessed = std::exchange(accessed_, false);
  if (flow == Flow::kRetry && !busy_ && core.activity() == Processor::Activity::kRunning) return Finding::kNotYet;
  const std::span<const std::byte> registers = core.registers();
  const auto unaccounted = [&](const MicroOp& op) {
    // A helper that touches no memory may read a clock, or change state that is not compared.
    if (op.code == Micro::kHelper) return !accessed;
    const bool scratch = op.d == kNoSlot || op.d == core.slot_of(core.discard) || op.d == core.slot_of(core.temporary);
    return !scratch && static_cast<std::size_t>(op.d - core.slot_of(registers.front())) >= registers.size();
  };
  if (busy_ || flow != Flow::kNext || ++instructions_ > kLongestLoop ||
      std::any_of(ops.begin(), ops.end(), unaccounted)) {
    return Finding::kBusy;
  }
  if (core.pc != pc_ || std::memcmp(registers.data(), registers_.data(), registers.size()) != 0)
    return Finding::kNotYet;
  const auto unchanged = [](const WatchedWord& word) {
    return word.latest == word.value && word.present_value() == word.value;
  };
  return std::all_of(words_.begin(), words_.end(), unchanged) ? Finding::kIdle : Finding::kBusy;
}

bool LoopSuspicion::after_turn(const Core& core) {
  if (rest_ > 0) {
    --rest_;
    return false;
  }
  std::array<std::uint64_t, kFingerprintWords> words{};
  const std::span<const std::byte> registers = core.registers();
  assert(registers.size() >= sizeof words);
  std::memcpy(words.data(), registers.data(), sizeof words);
  std::array<std::uint64_t, 4> sums{core.pc};
  for (std::size_t i = 0; i < words.size(); ++i) sums[i % sums.size()] += words[i];
  const std::uint64_t fingerprint = sums[0] + std::rotl(sums[1], 13) + std::rotl(sums[2], 29) + std::rotl(sums[3], 47);
  if (fingerprint == std::exchange(previous_, fingerprint) || fingerprint == fingerprint_) return true;
  if (++age_ >= lifetime_) {
    fingerprint_ = fingerprint;
    age_ = 0;
    lifetime_ = std::min<std::uint16_t>(2 * lifetime_, kLongestLifetime);
  }
  return false;
}

void LoopSuspicion::note(LoopProbe::Finding finding) {
  if (finding == LoopProbe::Finding::kIdle) {
    *this = {};
  } else {
    rest_ = std::exchange(next_rest_, std::min<std::uint16_t>(2 * next_rest_, kLongestRest));
  }
}

}  // namespace meshvp::cpu
