#include "sw/host/allocator.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace meshvp::host {
namespace {

constexpr std::uint64_t kLine = 64;

/// Even an empty block has an address of its own.
std::uint64_t footprint(std::uint64_t bytes) { return std::max((bytes + kLine - 1) / kLine * kLine, kLine); }

}  // namespace

Allocator::Allocator(Address base, std::uint64_t bytes) : holes_{{base, base + bytes / kLine * kLine}} {}

Address Allocator::allocate(std::uint64_t bytes, std::uint64_t alignment) {
  if (!std::has_single_bit(alignment)) throw InputError{fmt::format("alignment {} is not a power of two", alignment)};
  std::uint64_t largest = 0;
  for (const auto& [start, end] : holes_) {
    const Address aligned = (start + alignment - 1) & ~(alignment - 1);
    largest = std::max(largest, end - start);
    if (aligned < end && allocate_at(aligned, bytes)) return aligned;
  }
  throw InputError{
      fmt::format("out of device memory: {} bytes are needed, and the largest free block has {}", bytes, largest)};
}

bool Allocator::allocate_at(Address address, std::uint64_t bytes) {
  auto hole = holes_.upper_bound(address);
  if (hole == holes_.begin()) return false;
  const auto [start, end] = *--hole;
  if (address >= end || bytes > end - address) return false;
  holes_.erase(hole);
  if (start < address) holes_.emplace(start, address);
  if (address + footprint(bytes) < end) holes_.emplace(address + footprint(bytes), end);
  blocks_.emplace(address, bytes);
  return true;
}

void Allocator::free(Address address) {
  const auto block = blocks_.extract(address);
  if (!block) throw InputError{fmt::format("{:#x} is not the start of an allocation", address)};
  Address end = address + footprint(block.mapped());
  if (const auto next = holes_.extract(end)) end = next.mapped();
  const auto after = holes_.upper_bound(address);
  if (after != holes_.begin() && std::prev(after)->second == address) address = std::prev(after)->first;
  holes_[address] = end;
}

void Allocator::check(Address address, std::uint64_t bytes) const {
  if (auto block = blocks_.upper_bound(address); block != blocks_.begin()) {
    const auto [start, size] = *--block;
    if (address - start <= size && bytes <= size - (address - start)) return;
  }
  throw InputError{fmt::format("the {} bytes at {:#x} do not lie within one allocation", bytes, address)};
}

}  // namespace meshvp::host
