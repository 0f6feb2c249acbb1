// In fast mode there is one copy of memory, so what remains of these is their order, their faults and their locks.
#include "models/et/cache_operations.h"

#include <array>
#include <optional>

#include "models/et/minion_hart.h"

namespace meshvp::et {
namespace {

using cpu::Access;

constexpr std::uint64_t kLineMask = ~std::uint64_t{DataCache::kLineBytes - 1};
constexpr unsigned kStrideRegister = 31;

enum class Level : std::uint8_t { kL1, kL2, kL3, kMemory };

/// The fields that the commands on several lines share.
struct Lines {
  Lines(const MinionHart& hart, std::uint64_t command)
      : level{static_cast<Level>(command >> 58 & 3)},
        count{static_cast<unsigned>(command & 15) + 1},
        chosen{command >> 63 != 0 ? hart.tensor.mask() : ~0U} {}

  [[nodiscard]] bool includes(unsigned line) const { return (chosen >> line & 1) != 0; }

  Level level;
  unsigned count;
  unsigned chosen;
};

Access line_access(Access::Kind kind, std::uint64_t address) {
  return {kind, address, DataCache::kLineBytes, Origin::Scope::kBulk};
}

Flow refuse(MinionHart& hart, std::uint64_t physical) {
  hart.report_bus_error(physical);
  return Flow::kLeave;
}

/// Calls `action` with the physical address of each chosen line, until one faults or it returns anything but kNext.
template <typename Action>
Flow for_each_line(MinionHart& hart, std::uint64_t command, Access::Kind kind, const Action& action) {
  const Lines lines{hart, command};
  cpu::Region region{};
  std::optional<std::uint64_t> resolved;  // the address that `region` answers for
  for (unsigned i = 0; i < lines.count; ++i) {
    if (!lines.includes(i)) continue;
    const std::uint64_t address =
        sign_extend_address((command & kLineMask) + i * (hart.x[kStrideRegister] & kLineMask));
    if (!resolved || address - *resolved > region.above) {
      const Flow flow = hart.resolve(line_access(kind, address), region);
      if (flow == Flow::kRetry) return flow;
      if (flow == Flow::kFault) {
        hart.tensor.report(TensorError::kMemoryFault);
        break;
      }
      resolved = address;
    }
    if (const Flow flow = action(region.physical + (address - *resolved)); flow != Flow::kNext) return flow;
  }
  return Flow::kNext;
}

Flow zero_line(MinionHart& hart, std::uint64_t physical) {
  constexpr std::array<std::byte, DataCache::kLineBytes> kZeros{};
  return hart.write_physical(physical, kZeros, Origin::Scope::kCached);
}

/// A scratchpad line has no home beyond its L2.
Flow write_back(MinionHart& hart, std::uint64_t physical, Level level) {
  return level > Level::kL2 && in_scratchpad(physical) ? refuse(hart, physical) : Flow::kNext;
}

unsigned way_of(std::uint64_t command) { return command >> 55 & 3; }

}  // namespace

Flow write_back_by_address(MinionHart& hart, std::uint64_t command) {
  const Level level = Lines{hart, command}.level;
  if (level == Level::kL1) return Flow::kNext;
  if (!hart.in_order()) return Flow::kRetry;
  return for_each_line(hart, command, Access::Kind::kStore,
                       [&](std::uint64_t physical) { return write_back(hart, physical, level); });
}

Flow prefetch_by_address(MinionHart& hart, std::uint64_t command) {
  const Level level = Lines{hart, command}.level;
  if (level == Level::kMemory) return Flow::kNext;
  return for_each_line(hart, command, Access::Kind::kLoad, [&](std::uint64_t physical) {
    return level != Level::kL1 && in_scratchpad(physical) ? refuse(hart, physical) : Flow::kNext;
  });
}

Flow lock_by_address(MinionHart& hart, std::uint64_t command) {
  return for_each_line(hart, command, Access::Kind::kStore,
                       [&](std::uint64_t physical) { return zero_line(hart, physical); });
}

Flow unlock_by_address(MinionHart& hart, std::uint64_t command) {
  return for_each_line(hart, command, Access::Kind::kStore, [](std::uint64_t /*physical*/) { return Flow::kNext; });
}

Flow flush_by_set(MinionHart& hart, std::uint64_t command) {
  // Unlike an eviction, a flush takes in locked lines.
  Flow flow = Flow::kNext;
  const Lines lines{hart, command};
  const std::uint64_t first = (command >> 6 & 3) * DataCache::kSets + (command >> 14 & 15);
  for (unsigned i = 0; i < lines.count && flow == Flow::kNext; ++i) {
    const std::uint64_t place = first + i;
    const auto line =
        hart.minion().cache->locked_line(place % DataCache::kSets, place / DataCache::kSets % DataCache::kWays);
    if (line && lines.includes(i)) flow = write_back(hart, *line, lines.level);
  }
  return flow;
}

Flow lock_in_way(MinionHart& hart, std::uint64_t command) {
  if (!hart.may_change_l1()) return Flow::kRetry;
  DataCache& cache = *hart.minion().cache;
  const std::uint64_t address = command & kPhysicalMask & kLineMask;
  cpu::Region region{address, 0, DataCache::kLineBytes - 1};
  const bool allowed = hart.map(line_access(Access::Kind::kStore, address), hart.csrs.privilege, region);
  const bool fits = cache.can_lock(hart.thread(), region.physical, way_of(command));
  if (!allowed) hart.tensor.report(TensorError::kMemoryFault);
  if (!fits) hart.tensor.report(TensorError::kLockRefused);
  if (!allowed || !fits) return Flow::kNext;

  const Flow flow = zero_line(hart, region.physical);
  if (flow == Flow::kNext) cache.lock(hart.thread(), region.physical, way_of(command));
  return flow;
}

Flow unlock_way(MinionHart& hart, std::uint64_t command) {
  if (!hart.may_change_l1()) return Flow::kRetry;
  hart.minion().cache->unlock(command >> 6 & 15, way_of(command));
  return Flow::kNext;
}

}  // namespace meshvp::et
