// As in the RISC-V privileged specification, "Physical Memory Protection".
#include "models/riscv/memory_protection.h"

namespace meshvp::riscv {
namespace {

constexpr unsigned kFirstConfig = 0x3a0;
constexpr unsigned kFirstAddress = 0x3b0;
constexpr unsigned kLastAddress = 0x3ef;

constexpr std::uint8_t kRead = 1;
constexpr std::uint8_t kWrite = 2;
constexpr std::uint8_t kExecute = 4;
constexpr std::uint8_t kMatching = 3 << 3;
constexpr std::uint8_t kTopOfRange = 1 << 3;
constexpr std::uint8_t kFourBytes = 2 << 3;
constexpr std::uint8_t kPowerOfTwo = 3 << 3;
constexpr std::uint8_t kLocked = 0x80;

}  // namespace

MemoryProtection::MemoryProtection(unsigned xlen) : xlen_{xlen} {
  write_address(0, ~std::uint64_t{0});
  configs_[0] = kPowerOfTwo | kRead | kWrite | kExecute;
}

std::optional<std::uint64_t> MemoryProtection::read(unsigned number) const {
  if (number < kFirstConfig || number > kLastAddress) return std::nullopt;
  if (number >= kFirstAddress) return number - kFirstAddress < kEntries ? addresses_[number - kFirstAddress] : 0;
  if (xlen_ == 64 && number % 2 != 0) return std::nullopt;
  std::uint64_t value = 0;
  const unsigned first = 4 * (number - kFirstConfig);
  for (unsigned i = 0; i < xlen_ / 8 && first + i < kEntries; ++i) value |= std::uint64_t{configs_[first + i]} << 8 * i;
  return value;
}

void MemoryProtection::write(unsigned number, std::uint64_t value) {
  if (number >= kFirstAddress) return write_address(number - kFirstAddress, value);
  const unsigned first = 4 * (number - kFirstConfig);
  for (unsigned entry = first; entry < first + xlen_ / 8 && entry < kEntries; ++entry, value >>= 8) {
    const std::uint8_t writable = kLocked | kMatching | kExecute | kRead | ((value & kRead) != 0 ? kWrite : 0);
    if ((configs_[entry] & kLocked) == 0) configs_[entry] = value & writable;
  }
}

void MemoryProtection::write_address(unsigned entry, std::uint64_t value) {
  if (entry >= kEntries || (configs_[entry] & kLocked) != 0) return;
  if (entry + 1 < kEntries && (configs_[entry + 1] & (kLocked | kMatching)) == (kLocked | kTopOfRange)) return;
  addresses_[entry] = value & ((std::uint64_t{1} << (xlen_ == 32 ? 32 : 54)) - 1);
}

MemoryProtection::Range MemoryProtection::range_of(unsigned entry) const {
  const std::uint64_t word = addresses_[entry];
  switch (configs_[entry] & kMatching) {
    case kTopOfRange: return {entry == 0 ? 0 : 4 * addresses_[entry - 1], 4 * word};
    case kFourBytes: return {4 * word, 4 * word + 4};
    case kPowerOfTwo: return {4 * (word & (word + 1)), 4 * (word | (word + 1)) + 4};
    default: return {0, 0};
  }
}

bool MemoryProtection::allow(const cpu::Access& access, Privilege privilege, cpu::Region& region) const {
  // What lies beyond the page is checked by itself.
  const std::uint64_t last = region.physical + std::min(access.size - 1, region.above);
  for (unsigned entry = 0; entry < kEntries; ++entry) {
    const auto [first, end] = range_of(entry);
    if (first >= end) continue;
    if (last < first) {
      region.clip(0, first - 1);
    } else if (region.physical >= end) {
      region.clip(end, ~std::uint64_t{0});
    } else {
      if (region.physical < first || last >= end) return false;
      region.clip(first, end - 1);
      const std::uint8_t config = configs_[entry];
      if (privilege == Privilege::kMachine && (config & kLocked) == 0) return true;
      region.writable = region.writable && (config & kWrite) != 0;
      using Kind = cpu::Access::Kind;
      return (config & (access.kind == Kind::kFetch ? kExecute : access.kind == Kind::kLoad ? kRead : kWrite)) != 0;
    }
  }
  return privilege == Privilege::kMachine;
}

}  // namespace meshvp::riscv
