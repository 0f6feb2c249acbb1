// Registers as in the RISC-V privileged specification ("Machine Timer Registers") and the ACLINT specification.
#include <optional>

#include "models/core/param.h"
#include "models/core/registers.h"
#include "models/core/registry.h"
#include "models/core/state.h"
#include "models/core/timer.h"
#include "models/peripherals/ticks.h"

namespace meshvp {
namespace {

/// The defaults are the layout of SiFive's CLINT.
class MachineTimer final : public Model {
 public:
  explicit MachineTimer(const ModelSetup& setup) : Model{setup} {
    if (!*software_interrupts) return;
    msip_.emplace(bus, RegisterSpec{"msip", *msip_offset, "Bit 0 is a hart's software interrupt", 0, 1, *harts},
                  RegisterHooks{.on_write = [this](auto value, unsigned hart) { software_irq[hart].set(value & 1); }});
  }

  Param<Hertz> frequency{this, "frequency", Hertz{10'000'000}, "Of mtime", {Clock::kSlowest, Clock::kFastest}};
  Param<unsigned> harts{this, "harts", 1, "How many have a comparator", {1, 4095}};
  Param<std::uint64_t> mtime_offset{this, "mtime_offset", 0xbff8, "Where mtime lies"};
  Param<std::uint64_t> mtimecmp_offset{this, "mtimecmp_offset", 0x4000, "Where the first mtimecmp lies"};
  Param<bool> software_interrupts{this, "software_interrupts", true, "Whether it has msip registers"};
  Param<std::uint64_t> msip_offset{this, "msip_offset", 0, "Where the first msip lies"};
  RegisterPort bus{this, "bus", "The registers"};
  PortArray<IrqOutput> timer_irq{this, "timer_irq", *harts, "High while mtime is at least the hart's mtimecmp"};
  PortArray<IrqOutput> software_irq{this, "software_irq", *software_interrupts ? *harts : 0, "The hart's msip"};

 private:
  [[nodiscard]] std::uint64_t mtime() const { return ticks_at(tick_, now()) + *adjustment_; }

  std::uint64_t read_mtime() {
    const std::uint64_t ticks = ticks_at(tick_, now());
    bus.steady_until(tick_.time(Cycles{ticks + 1}));
    return ticks + *adjustment_;
  }

  void write_mtime(std::uint32_t value, unsigned half) {
    const unsigned shift = 32 * half;
    const std::uint64_t old = mtime();
    *adjustment_ += ((old & ~(std::uint64_t{0xffffffff} << shift)) | std::uint64_t{value} << shift) - old;
    update();
  }

  void update() {
    const std::uint64_t ticks = ticks_at(tick_, now());
    const std::uint64_t count = ticks + *adjustment_;
    std::uint64_t wait = ~ticks;  // as long as can be counted
    for (unsigned hart = 0; hart < *harts; ++hart) {
      const std::uint64_t compare = mtimecmp_.get(hart);
      timer_irq[hart].set(count >= compare);
      if (count < compare) wait = std::min(wait, compare - count);
    }
    alarm_.at(tick_.time(Cycles{ticks + wait}));
  }

  Clock tick_{*frequency};
  State<std::uint64_t> adjustment_{this, "adjustment", 0};
  Timer alarm_{this, "alarm", [this] { update(); }};
  // Two halves, so that a 32-bit hart's write to one leaves the other running.
  Register<std::uint32_t> mtime_{bus,
                                 {.name = "mtime", .offset = *mtime_offset, .help = "The time: low, high", .count = 2},
                                 {.on_read = [this](unsigned half) { return read_mtime() >> 32 * half; },
                                  .on_write = [this](auto value, unsigned half) { write_mtime(value, half); }}};
  Register<std::uint64_t> mtimecmp_{bus,
                                    {.name = "mtimecmp",
                                     .offset = *mtimecmp_offset,
                                     .help = "The absolute time of a hart's interrupt",
                                     .reset = ~std::uint64_t{0},
                                     .count = *harts},
                                    {.on_write = [this](auto...) { update(); }}};
  std::optional<Register<std::uint32_t>> msip_;
};
MESHVP_MODEL(MachineTimer, "machine-timer", "RISC-V mtime and mtimecmp, and msip as in a CLINT");

}  // namespace
}  // namespace meshvp
