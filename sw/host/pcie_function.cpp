// Configuration space is that of the PCI Local Bus Specification 3.0, chapter 6, as linux/pci_regs.h names it.
#include "sw/host/pcie_function.h"

#include <fmt/core.h>
#include <linux/pci_regs.h>

#include <algorithm>
#include <utility>

#include "models/core/sc_time.h"
#include "sw/host/types.h"

namespace meshvp::host {
namespace {

constexpr std::uint64_t kLowWindow = 2 * kGiB;
constexpr std::uint64_t kHighWindow = 64 * kGiB;
constexpr std::uint32_t kAllOnes = 0xFFFF'FFFF;
constexpr int kMostCapabilities = 48;

std::uint32_t low_half(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
std::uint32_t high_half(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

}  // namespace

PcieFunction::PcieFunction(Board& board) : board_{board}, bridge_{board.host_bridge()} {}

std::uint32_t PcieFunction::identity() {
  std::uint32_t identity = 0;
  call([&] { identity = bridge_.read_config(PCI_VENDOR_ID); });
  if (identity == kAllOnes) fail(ExitStatus::kFailed, "no device answers on the PCIe link");
  return identity;
}

void PcieFunction::enable(const Bars& wanted) {
  bool has_msi = false;
  call([&] {
    place_bars(wanted);
    has_msi = enable_msi();
    bridge_.write_config(PCI_COMMAND, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
  });
  if (!has_msi) fail(ExitStatus::kFailed, "the PCIe device has no MSI capability");
}

void PcieFunction::place_bars(const Bars& wanted) {
  std::uint64_t next_low = kLowWindow;
  std::uint64_t next_high = kHighWindow;
  const auto probe = [&](std::uint32_t offset) {
    bridge_.write_config(offset, kAllOnes);
    return bridge_.read_config(offset);
  };
  for (unsigned bar = 0; bar < bars_.size(); ++bar) {
    const std::uint32_t offset = PCI_BASE_ADDRESS_0 + 4 * bar;
    const std::uint32_t low = probe(offset);
    if (low == 0 || (low & PCI_BASE_ADDRESS_SPACE_IO) != 0) continue;
    const bool wide = (low & PCI_BASE_ADDRESS_MEM_TYPE_MASK) == PCI_BASE_ADDRESS_MEM_TYPE_64;
    const std::uint64_t high = wide ? probe(offset + 4) : kAllOnes;
    const std::uint64_t mask = high << 32 | (low & PCI_BASE_ADDRESS_MEM_MASK);
    std::uint64_t& next = wide ? next_high : next_low;
    bars_[bar] = wanted[bar] != 0 ? wanted[bar] : (next + ~mask) & mask;
    next = bars_[bar] + ~mask + 1;
    bridge_.write_config(offset, low_half(bars_[bar]));
    if (wide) bridge_.write_config(offset + 4, high_half(bars_[bar++]));
  }
}

bool PcieFunction::enable_msi() {
  constexpr std::uint32_t kPointerMask = 0xFC;
  std::uint32_t at = bridge_.read_config(PCI_CAPABILITY_LIST) & kPointerMask;
  for (int seen = 0; at != 0 && seen < kMostCapabilities; ++seen) {
    const std::uint32_t header = bridge_.read_config(at);
    if ((header & 0xFF) != PCI_CAP_ID_MSI) {
      at = header >> 8 & kPointerMask;
      continue;
    }
    const std::uint32_t flags = header >> 16;
    const bool wide = (flags & PCI_MSI_FLAGS_64BIT) != 0;
    bridge_.write_config(at + PCI_MSI_ADDRESS_LO, low_half(bridge_.msi_address()));
    if (wide) bridge_.write_config(at + PCI_MSI_ADDRESS_HI, high_half(bridge_.msi_address()));
    bridge_.write_config(at + (wide ? PCI_MSI_DATA_64 : PCI_MSI_DATA_32), 0);
    const std::uint32_t every_vector = (flags & PCI_MSI_FLAGS_QMASK) << 3;
    bridge_.write_config(at, header | (every_vector | PCI_MSI_FLAGS_ENABLE) << 16);
    return true;
  }
  return false;
}

bool PcieFunction::try_read(std::uint64_t bus_address, std::span<std::byte> data) {
  bool answered = false;
  call([&] { answered = bridge_.read(bus_address, data); });
  return answered;
}

bool PcieFunction::try_write(std::uint64_t bus_address, std::span<const std::byte> data) {
  bool taken = false;
  call([&] { taken = bridge_.write(bus_address, data); });
  return taken;
}

void PcieFunction::read(Place place, std::span<std::byte> data) {
  if (data.empty() || try_read(bus_address(place), data)) return;
  fail(ExitStatus::kFailed, fmt::format("the device did not answer a read of BAR{} + {:#x}", place.bar, place.offset));
}

void PcieFunction::write(Place place, std::span<const std::byte> data) {
  if (data.empty() || try_write(bus_address(place), data)) return;
  fail(ExitStatus::kFailed, fmt::format("the device did not take a write to BAR{} + {:#x}", place.bar, place.offset));
}

Time PcieFunction::patience(Cycles cycles) const {
  Time longest = Clock{Hertz{500'000'000}}.time(cycles);
  for (const auto& [name, clock] : board_.summary().clocks) longest = std::max(longest, clock.time(cycles));
  return longest;
}

Simulation::Stop PcieFunction::run(Time deadline) {
  const Simulation::Stop stop = board_.simulation().run(deadline);
  if (stop == Simulation::Stop::kFinished) throw_verdict();
  return stop;
}

void PcieFunction::sleep_until(Time time) {
  call([time] {
    if (time > kernel_time()) sc_core::wait(to_sc_time(time - kernel_time()));
  });
}

void PcieFunction::fail(Verdict verdict, Board::Harts harts) {
  board_.simulation().finish(std::move(verdict));
  throw_verdict(harts);
}

void PcieFunction::call(const std::function<void()>& job) {
  if (!board_.simulation().call(job)) throw_verdict();
}

void PcieFunction::throw_verdict(Board::Harts harts) const {
  Verdict verdict = *board_.simulation().verdict();
  if (verdict.status == ExitStatus::kPassed) {
    verdict = {ExitStatus::kFailed, "the guest ended the simulation while the host was waiting for it"};
  }
  throw DeviceError{board_.explain(verdict, harts)};
}

}  // namespace meshvp::host
