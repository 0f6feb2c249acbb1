#include "models/cpu/parking.h"

#include <algorithm>

namespace meshvp::cpu {

bool Parking::try_to_park(Core& core, std::size_t most_ops) {
  if (!candidate_.find(core, most_ops)) return false;
  core.parked_ = &place_of(candidate_);
  core.parked_->cores.push_back(&core);
  return true;
}

ParkedLoop& Parking::place_of(const IdleLoop& loop) {
  // Only the latest few can be twins: with no limit, loops that all differ would take quadratic time.
  constexpr int kTwinsTried = 4;
  const std::byte* key = loop.words().empty() ? nullptr : loop.words().front().host;
  auto reader = readers_.upper_bound(key);
  for (int tried = 0; tried < kTwinsTried && reader != readers_.begin() && (--reader)->first == key; ++tried) {
    if (reader->second->loop.same_as(loop)) return *reader->second;
  }
  ParkedLoop& parked = loops_.emplace_back(ParkedLoop{loop});
  parked.place = std::prev(loops_.end());
  for (const IdleLoop::Word& word : loop.words()) readers_.emplace(word.host, &parked);
  return parked;
}

void Parking::remove(ParkedLoop& parked) {
  for (const IdleLoop::Word& word : parked.loop.words()) {
    const auto [first, last] = readers_.equal_range(word.host);
    readers_.erase(std::find_if(first, last, [&parked](const auto& reader) { return reader.second == &parked; }));
  }
  loops_.erase(parked.place);
}

void Parking::release(Core& core) {
  ParkedLoop& parked = *core.parked_;
  core.parked_ = nullptr;
  parked.loop.write_results(core);
  parked.cores.erase(std::find(parked.cores.rbegin(), parked.cores.rend(), &core).base() - 1);
  if (parked.cores.empty()) remove(parked);
}

void Parking::reconsider(ParkedLoop& parked) {
  if (parked.loop.still_idle()) return;
  // The last core to leave takes `parked` with it.
  for (std::size_t left = parked.cores.size(); left > 0; --left) parked.cores[left - 1]->alert();
}

void Parking::changed(const std::byte* host, std::size_t size) {
  affected_.clear();
  for (auto reader = readers_.lower_bound(IdleLoop::Word::containing(host));
       reader != readers_.end() && reader->first < host + size; ++reader) {
    // A loop may read several of the words.
    const bool listed = reader->first > host && std::count(affected_.begin(), affected_.end(), reader->second) != 0;
    if (!listed) affected_.push_back(reader->second);
  }
  for (ParkedLoop* parked : affected_) reconsider(*parked);
}

void Parking::wake_all() {
  while (!loops_.empty()) loops_.back().cores.back()->alert();
}

void Parking::scan() {
  for (auto parked = loops_.begin(); parked != loops_.end();) reconsider(*parked++);
}

}  // namespace meshvp::cpu
