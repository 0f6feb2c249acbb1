// Registers as in the National PC16550D data sheet, with the Synopsys DW_apb_uart's additions.
#include <bit>
#include <optional>
#include <string>

#include "models/core/param.h"
#include "models/core/registry.h"
#include "models/core/state.h"
#include "models/peripherals/sized_register.h"

namespace meshvp {
namespace {

constexpr std::size_t kLongestLine = 4096;

constexpr std::uint8_t kEmptyInterruptEnable = 1 << 1;  // interrupt_enable
constexpr std::uint8_t kReportFifoFull = 1 << 7;
constexpr std::uint8_t kFifoEnable = 1 << 0;  // FIFO control
constexpr std::uint8_t kNoInterrupt = 0x01;   // interrupt identity
constexpr std::uint8_t kEmptyInterrupt = 0x02;
constexpr std::uint8_t kFifosOn = 0xc0;
constexpr std::uint8_t kDivisorAccess = 1 << 7;  // line_control
constexpr std::uint8_t kHoldingEmpty = 1 << 5;   // line_status
constexpr std::uint8_t kTransmitterEmpty = 1 << 6;

/// Sends each character at once, and never receives one.
class Uart final : public Model {
 public:
  explicit Uart(const ModelSetup& setup) : Model{setup} {
    if (!std::has_single_bit(*stride)) stride.fail("registers lie 1, 2 or 4 bytes apart");
    if (*designware) fraction_.emplace(bus, RegisterSpec{"divisor_fraction", 0xc0, "Sixteenths of the divisor"}, 4);
  }

  Param<unsigned> stride{this, "stride", 1, "Bytes from one register to the next", {1, 4}};
  Param<bool> designware{this, "designware", false,
                         "Be a DW_apb_uart as a boot ROM leaves it: while the FIFO and bit 7 of interrupt_enable are "
                         "on, status bit 5 means 'FIFO full', not 'empty'"};
  Param<std::string> prefix{this, "prefix", "", "Printed before each line"};
  RegisterPort bus{this, "bus", "The registers"};
  IrqOutput irq{this, "irq", "High while the transmitter asks for data"};

  void on_stop() override { flush(); }

 private:
  struct Settings {
    std::uint8_t interrupt_enable;
    bool fifo_on;
    std::uint8_t divisor_low = 0;
    std::uint8_t divisor_high = 0;
    bool inside_line = false;  ///< Part of this line has been printed.
  };

  [[nodiscard]] RegisterSpec spec(const char* name, unsigned index, const char* help, std::uint8_t reset = 0,
                                  std::uint8_t writable = 0xff) const {
    return {name, std::uint64_t{index} * *stride, help, reset, writable};
  }
  [[nodiscard]] bool divisor_access() const { return (line_control_.get() & kDivisorAccess) != 0; }

  void write_data(std::uint8_t value) {
    if (divisor_access()) {
      settings_->divisor_low = value;
      return;
    }
    transmit(static_cast<char>(value));
    set_empty_pending(true);
  }

  void write_interrupt_enable(std::uint8_t value) {
    if (divisor_access()) {
      settings_->divisor_high = value;
      return;
    }
    settings_->interrupt_enable = value & (*designware ? 0x9f : 0x0f);
    set_empty_pending(true);
  }

  std::uint8_t take_interrupt_identity() {
    const std::uint8_t identity = irq.level() ? kEmptyInterrupt : kNoInterrupt;
    set_empty_pending(false);
    return identity | (settings_->fifo_on ? kFifosOn : 0);
  }

  [[nodiscard]] std::uint8_t line_status() const {
    const bool reports_full = settings_->fifo_on && (settings_->interrupt_enable & kReportFifoFull) != 0;
    return kTransmitterEmpty | (reports_full ? 0 : kHoldingEmpty);
  }

  void set_empty_pending(bool pending) {
    irq.set(pending && (settings_->interrupt_enable & kEmptyInterruptEnable) != 0);
  }

  /// Whole lines keep two consoles apart. Carriage returns beside a newline are for terminals, and are dropped.
  void transmit(char letter) {
    if (letter == '\r' && line_->empty() && !settings_->inside_line) return;
    while (letter == '\n' && line_->ends_with('\r')) line_->pop_back();
    line_->push_back(letter);
    if (letter == '\n' || line_->size() == kLongestLine) flush();
  }

  void flush() {
    if (line_->empty()) return;
    simulation().print(settings_->inside_line ? *line_ : *prefix + *line_);
    if (const auto& listener = simulation().options().uart) listener(path(), *line_);
    settings_->inside_line = !line_->ends_with('\n');
    line_->clear();
  }

  State<Settings> settings_{this, "settings", Settings{*designware ? kReportFifoFull : std::uint8_t{0}, *designware}};
  State<std::string> line_{this, "line"};

  SizedRegister data_{bus,
                      spec("data", 0, "A character to send, or the divisor's low byte"),
                      *stride,
                      {[this](auto) { return divisor_access() ? settings_->divisor_low : 0; },
                       [this](std::uint8_t value, auto) { write_data(value); }}};
  SizedRegister interrupt_enable_{
      bus,
      spec("interrupt_enable", 1, "Bit 1: interrupt when empty; or the divisor's high byte"),
      *stride,
      {[this](auto) { return divisor_access() ? settings_->divisor_high : settings_->interrupt_enable; },
       [this](std::uint8_t value, auto) { write_interrupt_enable(value); }}};
  SizedRegister interrupt_identity_{
      bus,
      spec("interrupt_identity", 2, "A read takes the interrupt; bit 0 of a write turns the FIFOs on"),
      *stride,
      {[this](auto) { return take_interrupt_identity(); },
       [this](auto value, auto) { settings_->fifo_on = (value & kFifoEnable) != 0; }}};
  SizedRegister line_control_{bus, spec("line_control", 3, "Bit 7 opens the divisor"), *stride};
  SizedRegister modem_control_{bus, spec("modem_control", 4, "Storage"), *stride};
  SizedRegister line_status_{bus,
                             spec("line_status", 5, "The transmitter is always ready", 0, 0),
                             *stride,
                             {[this](auto) { return line_status(); }}};
  SizedRegister modem_status_{bus, spec("modem_status", 6, "Carrier, data set ready and clear to send", 0xb0, 0),
                              *stride};
  SizedRegister scratch_{bus, spec("scratch", 7, "Storage"), *stride};
  std::optional<SizedRegister> fraction_;
};
MESHVP_MODEL(Uart, "uart", "A 16550 or DesignWare UART that prints to the console");

}  // namespace
}  // namespace meshvp
