// The Synopsys DW_apb_i2c as a master. Offsets: aifoundry-org/et-platform, etsoc-hal/include/hwinc/sp_i2c0.h.
#include <deque>

#include "models/core/registers.h"
#include "models/core/registry.h"
#include "models/core/state.h"
#include "models/core/timer.h"

namespace meshvp {
namespace {

constexpr std::size_t kFifoDepth = 256;
constexpr std::uint64_t kDeviceBytes = 0x1000;
constexpr std::uint64_t kRegisterBytes = 8;

constexpr std::uint32_t kRead = 1 << 8;  // a command
constexpr std::uint32_t kStop = 1 << 9;
constexpr std::uint32_t kRestart = 1 << 10;
constexpr std::uint32_t kAborted = 1 << 6;          // raw interrupts
constexpr std::uint32_t kTransmitNotFull = 1 << 1;  // status
constexpr std::uint32_t kTransmitEmpty = 1 << 2;
constexpr std::uint32_t kReceiveNotEmpty = 1 << 3;
constexpr std::uint32_t kActive = 1 << 0 | 1 << 5;

/// Talks to devices in the manner of SMBus: the first byte written names a register. The wire takes no time.
class I2cController final : public Model {
 public:
  using Model::Model;

  RegisterPort bus{this, "bus", "The registers"};
  InitiatorPort out{this, "out", "Byte n of register r of device d lies at 0x1000 * d + 8 * r + n"};

 private:
  struct Transfer {
    bool open = false;
    std::uint64_t offset = 0;  ///< Within the device.
  };

  void queue(std::uint32_t command) {
    if (enable_.get() == 0 || commands_->size() == kFifoDepth) return;
    commands_->push_back(command);
    wire_.at(now());
  }

  void drain() {
    while (!commands_->empty()) {
      const std::uint32_t command = commands_->front();
      commands_->pop_front();
      if (perform(command)) continue;
      raw_interrupts_.set(kAborted);
      commands_->clear();
      transfer_->open = false;
    }
  }

  bool perform(std::uint32_t command) {
    const bool first = !transfer_->open || (command & kRestart) != 0;
    transfer_->open = (command & kStop) == 0;
    auto byte = static_cast<std::byte>(command);
    if (first && (command & kRead) == 0) {
      transfer_->offset = std::to_integer<std::uint64_t>(byte) * kRegisterBytes;
      return true;
    }
    const std::uint64_t address = target_.get() * kDeviceBytes + transfer_->offset++ % kDeviceBytes;
    if ((command & kRead) == 0) return out.write(address, {&byte, 1}, {}).ok;
    if (!out.read(address, {&byte, 1}, {}).ok) return false;
    if (received_->size() < kFifoDepth) received_->push_back(std::to_integer<std::uint8_t>(byte));
    return true;
  }

  std::uint32_t receive() {
    if (received_->empty()) return 0;
    const std::uint8_t byte = received_->front();
    received_->pop_front();
    return byte;
  }

  void write_enable() {
    if (enable_.get() != 0) return;
    commands_->clear();
    received_->clear();
    transfer_->open = false;
  }

  [[nodiscard]] std::uint32_t status() const {
    return (commands_->size() < kFifoDepth ? kTransmitNotFull : 0) | (commands_->empty() ? kTransmitEmpty : kActive) |
           (received_->empty() ? 0 : kReceiveNotEmpty);
  }

  std::uint32_t clear_interrupts() {
    raw_interrupts_.set(0);
    return 0;
  }

  using Word = Register<std::uint32_t>;

  State<std::deque<std::uint32_t>> commands_{this, "commands"};
  State<std::deque<std::uint8_t>> received_{this, "received"};
  State<Transfer> transfer_{this, "transfer"};
  Timer wire_{this, "wire", [this] { drain(); }};

  Word control_{bus, {"control", 0x00, "Storage"}};
  Word target_{bus, {"target", 0x04, "The device's 7-bit address", 0, 0x7f}};
  Word data_{bus,
             {"data", 0x10, "Write a command (bit 8: read; 9: stop; 10: restart); read a received byte", 0, 0},
             {[this](auto) { return receive(); }, [this](auto command, auto) { queue(command); }}};
  Word clock_counts_{bus, {.name = "clock_counts", .offset = 0x14, .help = "Storage", .count = 4}};
  Word interrupt_mask_{bus, {"interrupt_mask", 0x30, "Storage"}};
  Word raw_interrupts_{bus, {"raw_interrupts", 0x34, "Bit 6: a device did not answer", 0, 0}};
  Word clear_{
      bus, {"clear", 0x40, "A read clears the interrupts", 0, 0}, {[this](auto) { return clear_interrupts(); }}};
  Word enable_{bus, {"enable", 0x6c, "Turning it off empties the FIFOs", 0, 1}, {.on_write = [this](auto...) {
                 write_enable();
               }}};
  Word status_{bus, {"status", 0x70, "Activity, and the FIFOs' state", 0, 0}, {[this](auto) { return status(); }}};
  Word received_count_{
      bus, {"received_count", 0x78, "Bytes waiting", 0, 0}, {[this](auto) { return received_->size(); }}};
  Word data_hold_{bus, {"data_hold", 0x7c, "Storage"}};
  Word enabled_{bus, {"enabled", 0x9c, "Follows enable at once", 0, 0}, {[this](auto) { return enable_.get(); }}};
  Word idle_count_{bus, {"idle_count", 0xc4, "Storage"}};
};
MESHVP_MODEL(I2cController, "i2c-controller", "A DesignWare I2C master whose devices are register blocks");

}  // namespace
}  // namespace meshvp
