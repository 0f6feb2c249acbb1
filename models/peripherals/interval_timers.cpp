// The Synopsys DW_apb_timers. Offsets: aifoundry-org/et-platform, etsoc-hal/include/hwinc/pu_timer.h.
#include <array>

#include "models/core/param.h"
#include "models/core/registers.h"
#include "models/core/registry.h"
#include "models/core/state.h"
#include "models/core/timer.h"
#include "models/peripherals/ticks.h"

namespace meshvp {
namespace {

constexpr unsigned kTimers = 8;
constexpr std::uint32_t kEnable = 1 << 0;
constexpr std::uint32_t kReload = 1 << 1;
constexpr std::uint32_t kMasked = 1 << 2;

/// Each timer counts down through zero, where it interrupts and starts again.
class IntervalTimers final : public Model {
 public:
  using Model::Model;

  Param<Hertz> frequency{this, "frequency", Hertz{1'000'000}, "Of the counters", {Clock::kSlowest, Clock::kFastest}};
  RegisterPort bus{this, "bus", "The registers"};
  PortArray<IrqOutput> irq{this, "irq", kTimers, "High from a timer's expiry to its end of interrupt, unless masked"};

 private:
  /// Holds the settings that have applied so far, since a hook runs after its register has changed.
  struct Channel {
    std::uint64_t expiry = 0;  ///< In ticks.
    std::uint32_t load = 0;
    std::uint32_t control = 0;
    bool expired = false;

    [[nodiscard]] bool enabled() const { return (control & kEnable) != 0; }
    [[nodiscard]] bool masked() const { return (control & kMasked) != 0; }

    void catch_up(std::uint64_t ticks) {
      if (!enabled() || ticks < expiry) return;
      const std::uint64_t period = std::uint64_t{(control & kReload) != 0 ? load : 0xffffffff} + 1;
      expiry += ((ticks - expiry) / period + 1) * period;
      expired = true;
    }
  };

  static RegisterSpec each(const char* name, std::uint64_t offset, const char* help, std::uint32_t writable = 0) {
    return {name, offset, help, 0, writable, kTimers, 0x14};
  }

  [[nodiscard]] std::uint64_t ticks() const { return ticks_at(tick_, now()); }

  Channel& current(unsigned timer) {
    Channel& channel = (*channels_)[timer];
    channel.catch_up(ticks());
    return channel;
  }

  void write_control(std::uint32_t value, unsigned timer) {
    Channel& channel = current(timer);
    if (!channel.enabled()) channel.expiry = ticks() + channel.load + 1;
    channel.control = value;
    channel.expired = channel.expired && channel.enabled();
    update();
  }

  std::uint32_t count(unsigned timer) {
    const Channel& channel = current(timer);
    return channel.enabled() ? channel.expiry - ticks() - 1 : 0;
  }

  std::uint32_t end_interrupts(unsigned first, unsigned end) {
    for (unsigned timer = first; timer < end; ++timer) current(timer).expired = false;
    update();
    return 0;
  }

  std::uint32_t status(bool raw) {
    std::uint32_t bits = 0;
    for (unsigned timer = 0; timer < kTimers; ++timer) {
      const Channel& channel = current(timer);
      if (channel.expired && (raw || !channel.masked())) bits |= 1U << timer;
    }
    return bits;
  }

  /// Wakes only for an expiry that will change a line.
  void update() {
    Time next = kNever;
    for (unsigned timer = 0; timer < kTimers; ++timer) {
      const Channel& channel = current(timer);
      irq[timer].set(channel.expired && !channel.masked());
      if (channel.enabled() && !channel.expired && !channel.masked()) {
        next = std::min(next, tick_.time(Cycles{channel.expiry}));
      }
    }
    alarm_.at(next);
  }

  using Word = Register<std::uint32_t>;

  Clock tick_{*frequency};
  State<std::array<Channel, kTimers>> channels_{this, "channels"};
  Timer alarm_{this, "alarm", [this] { update(); }};
  Word load_{bus,
             each("load", 0x0, "Where the count starts", 0xffffffff),
             {.on_write = [this](auto value, unsigned timer) { current(timer).load = value; }}};
  Word count_{bus, each("count", 0x4, "The present count"), {[this](unsigned timer) { return count(timer); }}};
  Word control_{bus,
                each("control", 0x8, "Bit 0: enable; 1: start again from load, not all ones; 2: mask", 0x7),
                {.on_write = [this](auto value, unsigned timer) { write_control(value, timer); }}};
  Word end_{bus, each("end_of_interrupt", 0xc, "A read clears the interrupt"), {[this](unsigned timer) {
              return end_interrupts(timer, timer + 1);
            }}};
  Word status_{bus, each("status", 0x10, "The interrupt, after masking"), {[this](unsigned timer) {
                 return status(/*raw=*/false) >> timer & 1;
               }}};
  Word all_status_{bus, {"all_status", 0xa0, "Every interrupt, after masking", 0, 0}, {[this](auto) {
                     return status(/*raw=*/false);
                   }}};
  Word end_all_{bus, {"end_all", 0xa4, "A read clears every interrupt", 0, 0}, {[this](auto) {
                  return end_interrupts(0, kTimers);
                }}};
  Word raw_status_{bus, {"raw_status", 0xa8, "Every interrupt, before masking", 0, 0}, {[this](auto) {
                     return status(/*raw=*/true);
                   }}};
};
MESHVP_MODEL(IntervalTimers, "interval-timers", "Eight DesignWare down-counters");

}  // namespace
}  // namespace meshvp
