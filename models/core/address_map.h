#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/core/forwarder.h"

namespace meshvp {

/// Disjoint ranges of addresses, each with a `T`.
template <typename T>
class AddressMap {
 public:
  struct Entry {
    AddressRange range;
    T item;
  };
  struct Found {
    AddressRange range;
    const T* item;  ///< Null in a gap, which `range` then spans.
  };

  /// Adds the range, unless it overlaps an entry; then that entry is the result.
  const Entry* add(AddressRange range, T item) {
    const auto next = reaching(range.first);
    if (next != entries_.end() && next->range.first <= range.last) return &*next;
    entries_.insert(next, {range, std::move(item)});
    return nullptr;
  }

  [[nodiscard]] Found find(std::uint64_t address) const {
    const auto next = reaching(address);
    if (next != entries_.end() && next->range.holds(address)) return {next->range, &next->item};
    AddressRange gap;
    if (next != entries_.begin()) gap.first = std::prev(next)->range.last + 1;
    if (next != entries_.end()) gap.last = next->range.first - 1;
    return {gap, nullptr};
  }

 private:
  [[nodiscard]] auto reaching(std::uint64_t address) const {
    return std::partition_point(entries_.begin(), entries_.end(),
                                [address](const Entry& entry) { return entry.range.last < address; });
  }

  std::vector<Entry> entries_;
};

}  // namespace meshvp
