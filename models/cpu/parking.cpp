#include "models/cpu/parking.h"

#include <algorithm>

#include "models/cpu/core.h"

namespace meshvp::cpu {

void Parking::add(Core& core) {
  cores_.emplace(core.rank_, &core);
  for (const WatchedWord& word : core.probe_->words()) readers_.emplace(word.host, core.rank_);
}

void Parking::remove(Core& core) {
  cores_.erase(core.rank_);
  for (const WatchedWord& word : core.probe_->words()) readers_.erase({word.host, core.rank_});
}

void Parking::changed(const std::byte* host, std::size_t size) {
  // The readers may use other bytes of the word, but waking a core for nothing is harmless.
  const std::pair<const std::byte*, std::uint32_t> first{WatchedWord::containing(host), 0};
  for (auto reader = readers_.lower_bound(first); reader != readers_.end() && reader->first < host + size;
       reader = readers_.lower_bound(first)) {
    cores_.at(reader->second)->unpark();
  }
}

void Parking::scan() {
  for (auto entry = cores_.begin(); entry != cores_.end();) {
    Core& core = *entry++->second;
    const auto words = core.probe_->words();
    if (std::any_of(words.begin(), words.end(),
                    [](const WatchedWord& word) { return word.present_value() != word.value; })) {
      core.unpark();
    }
  }
}

}  // namespace meshvp::cpu
