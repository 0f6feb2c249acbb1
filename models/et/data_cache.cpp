#include "models/et/data_cache.h"

namespace meshvp::et {
namespace {

constexpr unsigned kScratchpadSets = 12;
/// Once the cache is split, thread 1 has the last two sets.
constexpr unsigned kFirstSetOfThread1 = 14;

}  // namespace

void DataCache::change_mode(unsigned wanted) {
  const auto mode = static_cast<Mode>(wanted & 3);
  const bool reachable =
      mode == Mode::kShared || mode == Mode::kSplit || (mode == Mode::kScratchpad && mode_ != Mode::kShared);
  if (!reachable || mode == mode_) return;
  const bool thread1_moves = mode == Mode::kShared || mode_ == Mode::kShared;
  std::erase_if(locks_, [&](const Lock& lock) { return thread1_moves || lock.set < kFirstSetOfThread1; });
  mode_ = mode;
}

unsigned DataCache::set_of(unsigned thread, std::uint64_t line) const {
  const std::uint64_t number = line / kLineBytes;
  if (mode_ == Mode::kShared) return number % kSets;
  if (thread == 1) return kFirstSetOfThread1 + number % 2;
  return has_scratchpad() ? kScratchpadSets + number % 2 : number % (kSets / 2);
}

bool DataCache::can_lock(unsigned thread, std::uint64_t line, unsigned way) const {
  const unsigned set = set_of(thread, line);
  unsigned free_ways = kWays;
  for (const Lock& lock : locks_) {
    if (lock.set != set) continue;
    if (lock.way == way || lock.line == line) return false;
    --free_ways;
  }
  return free_ways > 1;  // one way stays for ordinary accesses
}

void DataCache::lock(unsigned thread, std::uint64_t line, unsigned way) {
  locks_.push_back({line, set_of(thread, line), way});
}

void DataCache::unlock(unsigned set, unsigned way) {
  std::erase_if(locks_, [&](const Lock& lock) { return lock.set == set && lock.way == way; });
}

std::optional<std::uint64_t> DataCache::locked_line(unsigned set, unsigned way) const {
  for (const Lock& lock : locks_) {
    if (lock.set == set && lock.way == way) return lock.line;
  }
  return std::nullopt;
}

}  // namespace meshvp::et
