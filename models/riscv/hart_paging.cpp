// Sv32, Sv39 and Sv48. Clear accessed and dirty bits fault, and there are no address space ids.
#include "models/riscv/hart.h"

namespace meshvp::riscv {
namespace {

using Kind = cpu::Access::Kind;

constexpr unsigned kModeShift = 60;
constexpr unsigned kSv39 = 8;
constexpr unsigned kSv48 = 9;
constexpr std::uint64_t kSv32 = std::uint64_t{1} << 31;
constexpr std::uint64_t kSv32RootPage = (1U << 22) - 1;

namespace entry {
constexpr std::uint64_t kValid = 1U << 0;
constexpr std::uint64_t kRead = 1U << 1;
constexpr std::uint64_t kWrite = 1U << 2;
constexpr std::uint64_t kExecute = 1U << 3;
constexpr std::uint64_t kUser = 1U << 4;
constexpr std::uint64_t kAccessed = 1U << 6;
constexpr std::uint64_t kDirty = 1U << 7;
constexpr unsigned kPageShift = 10;
}  // namespace entry

constexpr std::uint64_t low_bits(unsigned count) { return (std::uint64_t{1} << count) - 1; }
constexpr bool has(std::uint64_t word, std::uint64_t bits) { return (word & bits) == bits; }

/// Whether a leaf entry allows the access. A family may translate M mode too, which may then use every page.
bool leaf_allows(std::uint64_t leaf, Kind kind, Privilege privilege, std::uint64_t mstatus) {
  const bool user_page = has(leaf, entry::kUser);
  if (privilege == Privilege::kUser && !user_page) return false;
  if (privilege == Privilege::kSupervisor && user_page && (kind == Kind::kFetch || !has(mstatus, status::kSum)))
    return false;
  if (!has(leaf, entry::kAccessed)) return false;
  if (kind == Kind::kFetch) return has(leaf, entry::kExecute);
  if (kind == Kind::kLoad) return has(leaf, entry::kRead) || (has(leaf, entry::kExecute) && has(mstatus, status::kMxr));
  return has(leaf, entry::kWrite | entry::kDirty);
}

}  // namespace

bool Hart::translates(std::uint64_t root) const {
  return traits_.xlen == 32 ? has(root, kSv32) : root >> kModeShift != 0;
}

std::uint64_t Hart::legal_root(std::uint64_t value, std::uint64_t old) const {
  if (traits_.xlen == 32) return value & (kSv32 | kSv32RootPage);
  const std::uint64_t mode = value >> kModeShift;
  if (mode != 0 && mode != kSv39 && mode != kSv48) return old;
  return mode << kModeShift | (value & low_bits(traits_.physical_address_bits - kPageBits));
}

std::uint64_t Hart::page_table_root(Privilege privilege) const {
  return privilege == Privilege::kMachine ? 0 : csrs.satp;
}

bool Hart::allow(const cpu::Access& /*access*/, Privilege /*privilege*/, cpu::Region& /*region*/) { return true; }

void Hart::flush_address_translation() {
  forget_mappings();
  forget_virtual_code();
  refresh();
}

Flow Hart::fence_address_translation(Word word) {
  const bool forbidden = csrs.privilege == Privilege::kSupervisor && has(csrs.mstatus, status::kTvm);
  if (csrs.privilege == Privilege::kUser || forbidden) return illegal(word);
  flush_address_translation();
  return Flow::kLeave;
}

Flow Hart::resolve(const cpu::Access& access, cpu::Region& region) {
  const Privilege privilege = access.kind == Kind::kFetch ? csrs.privilege : data_privilege();
  // The PC, and the tail of a misaligned access, may run off the end of a 32-bit address space.
  const std::uint64_t last = ~std::uint64_t{0} >> (64 - traits_.xlen);
  const std::uint64_t address = access.address & last;
  region = {.physical = address, .below = address, .above = last - address};
  if (const std::uint64_t root = page_table_root(privilege); translates(root)) {
    if (const Flow flow = walk_page_table(access, privilege, root, region); flow != Flow::kNext) return flow;
  }
  return allow(access, privilege, region) ? Flow::kNext : access_fault(access);
}

Flow Hart::walk_page_table(const cpu::Access& access, Privilege privilege, std::uint64_t root, cpu::Region& region) {
  const auto page_fault = [&] {
    const Cause cause = access.kind == Kind::kFetch  ? Cause::kFetchPage
                        : access.kind == Kind::kLoad ? Cause::kLoadPage
                                                     : Cause::kStorePage;
    return raise(cause, access.address);
  };
  const bool sv32 = traits_.xlen == 32;
  const unsigned entry_size = sv32 ? 4 : 8;
  const unsigned index_bits = sv32 ? 10 : 9;
  const unsigned levels = sv32 ? 2 : root >> kModeShift == kSv39 ? 3 : 4;
  const std::uint64_t page_number = sv32 ? kSv32RootPage : low_bits(traits_.physical_address_bits - kPageBits);

  unsigned offset_bits = kPageBits + levels * index_bits;
  const std::int64_t upper = static_cast<std::int64_t>(access.address) >> (offset_bits - 1);
  if (!sv32 && upper != 0 && upper != -1) return page_fault();

  for (std::uint64_t base = (root & page_number) << kPageBits; offset_bits > kPageBits;) {
    offset_bits -= index_bits;
    const std::uint64_t address = base + (access.address >> offset_bits & low_bits(index_bits)) * entry_size;
    cpu::Region table{.physical = address, .below = address, .above = ~address};
    std::uint64_t found = 0;
    if (!allow({Kind::kLoad, address, entry_size}, std::max(privilege, Privilege::kSupervisor), table) ||
        peek(table.physical, std::as_writable_bytes(std::span{&found, 1}).first(entry_size)) != entry_size) {
      return access_fault(access);
    }
    if (!has(found, entry::kValid) || (has(found, entry::kWrite) && !has(found, entry::kRead))) break;
    if ((found & traits_.reserved_entry_bits) != 0) break;
    base = (found >> entry::kPageShift & page_number) << kPageBits;
    if ((found & (entry::kRead | entry::kExecute)) == 0) continue;

    const std::uint64_t offset_mask = low_bits(offset_bits);
    if ((base & offset_mask) != 0 || !leaf_allows(found, access.kind, privilege, csrs.mstatus)) break;
    const std::uint64_t offset = access.address & offset_mask;
    region = {.physical = base | offset,
              .below = offset,
              .above = offset_mask - offset,
              .writable = leaf_allows(found, Kind::kStore, privilege, csrs.mstatus)};
    return Flow::kNext;
  }
  return page_fault();
}

}  // namespace meshvp::riscv
